package pods

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// withAddress returns the pod as it now is, with the address that its status may not show yet.
func (p *pod) withAddress() *corev1.Pod {
	object := p.latest.Load().DeepCopy()
	object.Status.PodIP = p.address.String()
	return object
}

// sameMetadata reports whether all that the downward API can show of a running pod is as it was.
func sameMetadata(a, b *corev1.Pod) bool {
	return maps.Equal(a.Labels, b.Labels) && maps.Equal(a.Annotations, b.Annotations)
}

var subscript = regexp.MustCompile(`^metadata\.(labels|annotations)\['(.*)'\]$`)

// podField returns what the downward API gives for a path.
func podField(object *corev1.Pod, path string) (string, error) {
	if parts := subscript.FindStringSubmatch(path); parts != nil {
		if parts[1] == "labels" {
			return object.Labels[parts[2]], nil
		}
		return object.Annotations[parts[2]], nil
	}
	fields := map[string]string{
		"metadata.name":           object.Name,
		"metadata.namespace":      object.Namespace,
		"metadata.uid":            string(object.UID),
		"metadata.labels":         asLines(object.Labels),
		"metadata.annotations":    asLines(object.Annotations),
		"spec.nodeName":           object.Spec.NodeName,
		"spec.serviceAccountName": object.Spec.ServiceAccountName,
		"status.podIP":            object.Status.PodIP,
		"status.podIPs":           object.Status.PodIP,
		// Simulated nodes have no address.
		"status.hostIP":  "",
		"status.hostIPs": "",
	}
	value, known := fields[path]
	if !known {
		return "", lasting{fmt.Errorf("unsupported fieldPath: %s", path)}
	}
	return value, nil
}

func asLines(values map[string]string) string {
	var lines []string
	for _, key := range slices.Sorted(maps.Keys(values)) {
		lines = append(lines, fmt.Sprintf("%s=%q", key, values[key]))
	}
	return strings.Join(lines, "\n")
}

// resourceField returns a container's request or limit. With no limit, that is all that the node has.
func (p *pod) resourceField(containerName string, ref *corev1.ResourceFieldSelector) (string, error) {
	i := slices.IndexFunc(p.containers, func(c *container) bool { return c.Name == containerName })
	if i < 0 {
		return "", lasting{fmt.Errorf("container %s not found", containerName)}
	}
	side, text, _ := strings.Cut(ref.Resource, ".")
	name := corev1.ResourceName(text)
	resources := p.containers[i].Resources
	if side == "requests" {
		return inUnitsOf(ref.Divisor, resources.Requests[name]), nil
	}
	limit := resources.Limits[name]
	if limit.IsZero() {
		var node corev1.Node
		if err := p.inputs.client.Get(p.alive, client.ObjectKey{Name: p.Spec.NodeName}, &node); err != nil {
			return "", err
		}
		limit = node.Status.Allocatable[name]
	}
	return inUnitsOf(ref.Divisor, limit), nil
}

// inUnitsOf rounds up.
func inUnitsOf(divisor, amount resource.Quantity) string {
	if divisor.IsZero() {
		divisor = resource.MustParse("1")
	}
	unit := divisor.MilliValue()
	return strconv.FormatInt((amount.MilliValue()+unit-1)/unit, 10)
}
