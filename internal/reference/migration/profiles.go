package migration

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
	infrav1 "github.com/odhsim/odhsim/internal/api/infrastructure/v1"
	"github.com/odhsim/odhsim/internal/reference/engine"
)

// A use is what a profile is for, and the end of its name.
type use string

const (
	forNotebooks use = "notebooks"
	forServing   use = "serving"
)

// customServing is the profile of each model that matches no size.
const customServing = "custom-serving"

var visibility = map[use]string{forNotebooks: `["workbench"]`, forServing: `["model-serving"]`}

// smallestServing is where the profiles for serving start. They have no maximum.
var smallestServing = size{requests: amount{cpu: "1", memory: "1Gi"}}

// slug spells a name from the dashboard as a name of an object.
func slug(name string) string { return strings.ReplaceAll(strings.ToLower(name), " ", "-") }

func sizeProfileName(sizeName string, u use) string {
	return "containersize-" + slug(sizeName) + "-" + string(u)
}

func newProfile(namespace, name string, u use, displayName string) *infrav1.HardwareProfile {
	annotations := map[string]string{
		"opendatahub.io/dashboard-feature-visibility": visibility[u],
		"opendatahub.io/modified-date":                time.Now().Format(time.RFC3339),
		displayNameAnnotation:                         displayName,
		descriptionAnnotation:                         "",
		disabledAnnotation:                            "false",
	}
	return &infrav1.HardwareProfile{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, Annotations: annotations}}
}

const (
	displayNameAnnotation = "opendatahub.io/display-name"
	descriptionAnnotation = "opendatahub.io/description"
	disabledAnnotation    = "opendatahub.io/disabled"
)

func identifier(name, resourceType string, least intstr.IntOrString, most string) infrav1.Identifier {
	made := infrav1.Identifier{DisplayName: name, Identifier: name, ResourceType: resourceType, MinCount: least, DefaultCount: least}
	if most != "" {
		made.MaxCount = new(intstr.FromString(most))
	}
	return made
}

func (s size) identifiers() []infrav1.Identifier {
	return []infrav1.Identifier{
		identifier("cpu", "CPU", intstr.FromString(s.requests.cpu), s.limits.cpu),
		identifier("memory", "Memory", intstr.FromString(s.requests.memory), s.limits.memory),
	}
}

func tolerating(tolerations []corev1.Toleration) *infrav1.Scheduling {
	if len(tolerations) == 0 {
		return nil
	}
	return &infrav1.Scheduling{Type: "Node", Node: &infrav1.NodeScheduling{Tolerations: tolerations}}
}

func (m migration) create(ctx context.Context, profile *infrav1.HardwareProfile) error {
	err := client.IgnoreAlreadyExists(m.Client.Create(ctx, profile))
	if err != nil {
		return fmt.Errorf("failed to create HardwareProfile '%s': %w", profile.Name, err)
	}
	return nil
}

// convertAccelerators makes two profiles of each AcceleratorProfile, in its own namespace.
func (m migration) convertAccelerators(ctx context.Context) error {
	accelerators := api.List(acceleratorKind())
	err := m.Client.List(ctx, accelerators)
	if len(accelerators.Items) == 0 {
		return err
	}
	notebookSpan, err := spanOf(m.config.notebookSizes)
	if err != nil {
		return fmt.Errorf("failed to calculate notebook container limits: %w", err)
	}
	var failures []error
	for _, accelerator := range accelerators.Items {
		failures = append(failures, m.create(ctx, fromAccelerator(&accelerator, forNotebooks, notebookSpan, m.config.notebookTolerations)))
		failures = append(failures, m.create(ctx, fromAccelerator(&accelerator, forServing, smallestServing, nil)))
	}
	return errors.Join(failures...)
}

func fromAccelerator(accelerator *unstructured.Unstructured, u use, s size, more []corev1.Toleration) *infrav1.HardwareProfile {
	var spec struct {
		DisplayName string              `json:"displayName"`
		Description string              `json:"description"`
		Enabled     bool                `json:"enabled"`
		Identifier  string              `json:"identifier"`
		Tolerations []corev1.Toleration `json:"tolerations"`
	}
	// The CRD has held each field to its type.
	_ = api.Reshape(accelerator.Object["spec"], &spec)
	for i := range spec.Tolerations {
		spec.Tolerations[i].TolerationSeconds = nil
	}
	profile := newProfile(accelerator.GetNamespace(), accelerator.GetName()+"-"+string(u), u, spec.DisplayName)
	profile.Annotations[descriptionAnnotation] = spec.Description
	profile.Annotations[disabledAnnotation] = strconv.FormatBool(!spec.Enabled)
	maps.Copy(profile.Annotations, accelerator.GetAnnotations())
	device := identifier(spec.Identifier, "Accelerator", intstr.FromInt32(1), "")
	profile.Spec.Identifiers = slices.Insert(s.identifiers(), 0, device)
	profile.Spec.Scheduling = tolerating(slices.Concat(spec.Tolerations, more))
	return profile
}

func (m migration) convertSizes(ctx context.Context) error {
	var failures []error
	for _, s := range m.config.notebookSizes {
		failures = append(failures, m.create(ctx, m.fromSize(s, forNotebooks, m.config.notebookTolerations)))
	}
	for _, s := range m.config.modelSizes {
		failures = append(failures, m.create(ctx, m.fromSize(s, forServing, nil)))
	}
	return errors.Join(failures...)
}

func (m migration) fromSize(s size, u use, tolerations []corev1.Toleration) *infrav1.HardwareProfile {
	profile := newProfile(m.namespace, sizeProfileName(s.name, u), u, s.name)
	profile.Spec.Identifiers = s.identifiers()
	// The operator writes a maximum even where it could not read one.
	profile.Spec.Identifiers[0].MaxCount = new(intstr.FromString(s.limits.cpu))
	profile.Spec.Identifiers[1].MaxCount = new(intstr.FromString(s.limits.memory))
	profile.Spec.Scheduling = tolerating(tolerations)
	return profile
}

func (m migration) createCustomServing(ctx context.Context) error {
	profile := newProfile(m.namespace, customServing, forServing, customServing)
	profile.Annotations[engine.ManagedAnnotation] = "false"
	profile.Spec.Identifiers = []infrav1.Identifier{
		identifier("cpu", "CPU", intstr.FromInt32(1), ""),
		identifier("memory", "Memory", intstr.FromString(smallestServing.requests.memory), ""),
	}
	return m.create(ctx, profile)
}
