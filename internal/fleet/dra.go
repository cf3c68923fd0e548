package fleet

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"
	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/odhsim/odhsim/internal/api"
)

func (m machine) emptySlice() *resourcev1.ResourceSlice {
	return &resourcev1.ResourceSlice{ObjectMeta: metav1.ObjectMeta{Name: m.node.Name + "-" + m.model.vendor.draDriver}}
}

// publishSlice does what a DRA driver does: it lists the node's devices while it runs.
func (f *Fleet) publishSlice(ctx context.Context, m machine, node *corev1.Node, h health) error {
	if m.draDevices == 0 {
		return nil
	}
	slice := m.emptySlice()
	if h.pluginDown() {
		return client.IgnoreNotFound(f.Client.Delete(ctx, slice))
	}
	if err := client.IgnoreAlreadyExists(f.Client.Create(ctx, m.deviceClass())); err != nil {
		return fmt.Errorf("DRA needs OpenShift 4.21 (Kubernetes 1.34) or later: %w", err)
	}
	devices := m.listedDevices(h)
	wantsTaint := slices.ContainsFunc(devices, tainted)
	_, err := controllerutil.CreateOrUpdate(ctx, f.Client, slice, func() error {
		slice.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(node, api.Node)}
		slice.Spec = resourcev1.ResourceSliceSpec{
			Driver:   m.model.vendor.draDriver,
			NodeName: &node.Name,
			Pool:     resourcev1.ResourcePool{Name: node.Name, Generation: slice.Spec.Pool.Generation + 1, ResourceSliceCount: 1},
			Devices:  devices,
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("publishing the devices of node %s: %w", node.Name, err)
	}
	// A server that has no device taints drops them without an error.
	if wantsTaint && !slices.ContainsFunc(slice.Spec.Devices, tainted) {
		f.Warn(fmt.Sprintf("the lost GPU of node %s can still be claimed: device taints need OpenShift 5.0 (Kubernetes 1.36)", node.Name))
	}
	return nil
}

func tainted(device resourcev1.Device) bool { return len(device.Taints) > 0 }

// listedDevices returns the devices of a slice. NVIDIA's driver taints one that is lost, and AMD's leaves it out.
func (m machine) listedDevices(h health) []resourcev1.Device {
	var devices []resourcev1.Device
	for minor := range m.draDevices {
		device := m.device(minor)
		lost := minor < h.unhealthy
		if lost && m.model.vendor != nvidia {
			continue
		}
		if lost {
			device.Taints = []resourcev1.DeviceTaint{{Key: "gpu.nvidia.com/gpu-lost", Effect: resourcev1.DeviceTaintEffectNoSchedule}}
		}
		devices = append(devices, device)
	}
	return devices
}

func (m machine) deviceClass() *resourcev1.DeviceClass {
	name := m.model.vendor.draDriver
	class := &resourcev1.DeviceClass{ObjectMeta: metav1.ObjectMeta{Name: name}}
	expression := fmt.Sprintf("device.driver == %q", name)
	if m.model.vendor == nvidia {
		expression += fmt.Sprintf(` && device.attributes[%q].type == "gpu"`, name)
		class.Spec.ExtendedResourceName = new(string(nvidia.resource))
	}
	class.Spec.Selectors = []resourcev1.DeviceSelector{{CEL: &resourcev1.CELDeviceSelector{Expression: expression}}}
	return class
}

func deviceName(minor int64) string { return fmt.Sprint("gpu-", minor) }

func (m machine) device(minor int64) resourcev1.Device {
	device := resourcev1.Device{Name: deviceName(minor)}
	if m.model.vendor != nvidia {
		return device
	}
	facts := m.model.facts
	words := strings.Split(facts["family"], "-")
	for i, word := range words {
		words[i] = strings.ToUpper(word[:1]) + word[1:]
	}
	device.Attributes = map[resourcev1.QualifiedName]resourcev1.DeviceAttribute{
		"type":              {StringValue: new("gpu")},
		"uuid":              {StringValue: new("GPU-" + uuid.NewSHA1(uuid.Nil, []byte(m.node.Name+device.Name)).String())},
		"productName":       {StringValue: new(m.model.productName())},
		"brand":             {StringValue: new("Nvidia")},
		"architecture":      {StringValue: new(strings.Join(words, " "))},
		"driverVersion":     {VersionValue: new(nvidiaSoftware["cuda.driver-version.full"])},
		"cudaDriverVersion": {VersionValue: new(nvidiaSoftware["cuda.runtime-version.full"] + ".0")},
	}
	if major := facts["compute.major"]; major != "" {
		capability := major + "." + facts["compute.minor"] + ".0"
		device.Attributes["cudaComputeCapability"] = resourcev1.DeviceAttribute{VersionValue: &capability}
	}
	if memory := facts["memory"]; memory != "" {
		device.Capacity = map[resourcev1.QualifiedName]resourcev1.DeviceCapacity{"memory": {Value: resource.MustParse(memory + "Mi")}}
	}
	return device
}

// productName turns the hyphens of the product label back into spaces. An SXM4 model's real name has only the first space.
func (m model) productName() string {
	product := m.facts["product"]
	if strings.Contains(product, "SXM4") {
		return strings.Replace(product, "-", " ", 1)
	}
	return strings.ReplaceAll(product, "-", " ")
}
