package capacity

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"

	"github.com/odhsim/odhsim/internal/reports"
)

// A deviceID names a device that a DRA driver publishes.
type deviceID struct{ driver, pool, name string }

// publishedDevices returns, by node, the devices of each DRA driver.
func (s *survey) publishedDevices() map[string][]reports.Devices {
	holders := s.deviceHolders()
	byNode := map[string][]reports.Devices{}
	for _, slice := range s.slices.Items {
		if slice.Spec.NodeName == nil {
			continue
		}
		node := *slice.Spec.NodeName
		i := slices.IndexFunc(byNode[node], func(d reports.Devices) bool { return d.Resource == slice.Spec.Driver })
		if i < 0 {
			i = len(byNode[node])
			byNode[node] = append(byNode[node], driverDevices(slice.Spec.Driver))
		}
		for _, device := range slice.Spec.Devices {
			id := deviceID{driver: slice.Spec.Driver, pool: slice.Spec.Pool.Name, name: device.Name}
			addDevice(&byNode[node][i], device, holders[id])
		}
	}
	return byNode
}

func driverDevices(driver string) reports.Devices {
	devices := reports.Devices{Usage: reports.Usage{Resource: driver}, Unit: reports.OtherDevice, DRA: true}
	if strings.HasPrefix(driver, "gpu.") {
		devices.Unit = reports.WholeGPU
	}
	return devices
}

func addDevice(devices *reports.Devices, device resourcev1.Device, holder *reports.Holder) {
	devices.Total++
	product := device.Attributes["productName"].StringValue
	if product != nil {
		devices.Product = *product
	}
	lost := slices.ContainsFunc(device.Taints, func(t resourcev1.DeviceTaint) bool { return t.Effect != resourcev1.DeviceTaintEffectNone })
	if lost {
		devices.Unhealthy++
	}
	if holder == nil {
		if !lost {
			devices.Free++
		}
		return
	}
	devices.Used++
	i := slices.IndexFunc(devices.Holders, func(h reports.Holder) bool { return h.Workload == holder.Workload && h.Pod == holder.Pod })
	if i < 0 {
		devices.Holders = append(devices.Holders, *holder)
	} else {
		devices.Holders[i].Count++
	}
}

// deviceHolders finds who has each allocated device: the first pod that its claim is reserved for, or else the claim.
func (s *survey) deviceHolders() map[deviceID]*reports.Holder {
	holders := map[deviceID]*reports.Holder{}
	for _, claim := range s.deviceClaims.Items {
		if claim.Status.Allocation == nil {
			continue
		}
		holder := &reports.Holder{Workload: reports.Ref{Kind: "ResourceClaim", Namespace: claim.Namespace, Name: claim.Name}, Count: 1}
		for _, consumer := range claim.Status.ReservedFor {
			_, known := s.family[consumer.UID]
			if known {
				holder.Workload = s.family.head(consumer.UID).ref()
				holder.Pod = consumer.Name
				break
			}
		}
		for _, result := range claim.Status.Allocation.Devices.Results {
			holders[deviceID{driver: result.Driver, pool: result.Pool, name: result.Device}] = holder
		}
	}
	return holders
}

// extendedResources returns the resource that stands for each DeviceClass. The vendors name a class after its driver.
func (s *survey) extendedResources() map[string]corev1.ResourceName {
	names := map[string]corev1.ResourceName{}
	for _, class := range s.deviceClasses.Items {
		if class.Spec.ExtendedResourceName != nil {
			names[class.Name] = corev1.ResourceName(*class.Spec.ExtendedResourceName)
		}
	}
	return names
}

// claimedDevices returns how many devices a pod's claims still need from each driver, or why a claim cannot be met at all.
func (s *survey) claimedDevices(pod *corev1.Pod) (amounts, *reports.Reason) {
	wanted := amounts{}
	for _, entry := range pod.Spec.ResourceClaims {
		claim := s.deviceClaimOf(pod, entry)
		if claim == nil {
			return nil, s.missingDeviceClaim(pod.Namespace, entry)
		}
		if claim.Status.Allocation != nil {
			continue
		}
		for _, request := range claim.Spec.Devices.Requests {
			if request.Exactly == nil {
				continue
			}
			class := request.Exactly.DeviceClassName
			if !slices.ContainsFunc(s.deviceClasses.Items, func(c resourcev1.DeviceClass) bool { return c.Name == class }) {
				return nil, because(reports.CauseClaim, "there is no DeviceClass %s", class)
			}
			// Which devices any other class selects, only the scheduler knows.
			if class == nvidiaDriver || class == amdDriver {
				wanted[corev1.ResourceName(class)] += max(1, request.Exactly.Count)
			}
		}
	}
	return wanted, nil
}

func (s *survey) deviceClaimOf(pod *corev1.Pod, entry corev1.PodResourceClaim) *resourcev1.ResourceClaim {
	name := entry.ResourceClaimName
	for _, status := range pod.Status.ResourceClaimStatuses {
		if status.Name == entry.Name {
			name = status.ResourceClaimName
		}
	}
	for i, claim := range s.deviceClaims.Items {
		if name != nil && claim.Namespace == pod.Namespace && claim.Name == *name {
			return &s.deviceClaims.Items[i]
		}
	}
	return nil
}

func (s *survey) missingDeviceClaim(namespace string, entry corev1.PodResourceClaim) *reports.Reason {
	if entry.ResourceClaimName != nil {
		return because(reports.CauseClaim, "there is no ResourceClaim %s", *entry.ResourceClaimName)
	}
	name := *entry.ResourceClaimTemplateName
	for _, template := range s.claimTemplates.Items {
		if template.Namespace == namespace && template.Name == name {
			return because(reports.CauseStarting, "its ResourceClaim is being made")
		}
	}
	return because(reports.CauseClaim, "there is no ResourceClaimTemplate %s", name)
}
