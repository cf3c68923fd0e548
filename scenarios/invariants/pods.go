package invariants

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/scenarios/mutation"
	"github.com/odhsim/odhsim/sim"
	"github.com/odhsim/odhsim/sim/api"
	infrav1 "github.com/odhsim/odhsim/sim/api/infrastructure/v1"
	"github.com/odhsim/odhsim/sim/workloads"
)

func validPod(ctx context.Context, t *trial, sequence mutation.Sequence) error {
	// Few random profiles are usable, and a dry run tells that at a tenth of the cost.
	var last sim.Response
	_, err := t.play(ctx, sequence, true, func(_ mutation.Write, response sim.Response) error {
		last = response
		return nil
	})
	var profile infrav1.HardwareProfile
	if err != nil || last.Object == nil || api.Reshape(last.Object, &profile) != nil || !t.usable(ctx, profile.Spec) {
		return err
	}
	if response, err := t.send(ctx, sequence[len(sequence)-1], false); response.Err != nil {
		return err
	}
	for _, workload := range api.Workloads {
		injected := t.Do(ctx, sim.Request{Verb: sim.Create, Object: workloads.Minimal(workload, t.Namespace, "workload", profile.Name), DryRun: true})
		if injected.Err != nil {
			continue
		}
		pod, err := workloads.Pod(injected.Object)
		if err == nil {
			err = t.Client.Create(ctx, pod, client.DryRunAll)
		}
		if apierrors.IsForbidden(err) {
			// Admission comes before validation, so this says nothing about the pod.
			return fmt.Errorf("the Pod of a %s could not be validated: %w", workload.Kind.Kind, err)
		}
		var refusal apierrors.APIStatus
		if !errors.As(err, &refusal) || !apierrors.IsInvalid(err) {
			continue
		}
		cause := refusal.Status().Details.Causes[0]
		t.violate(cause.Field, "", "the Pod of a %s is invalid: %s: %s", workload.Kind.Kind, cause.Field, cause.Message)
		break
	}
	return nil
}

// usable reports whether a profile has default counts or scheduling, and some Pod can have them. If not, injection is not to blame.
func (t *trial) usable(ctx context.Context, profile infrav1.Spec) bool {
	if len(profile.Identifiers) == 0 && (profile.Scheduling == nil || profile.Scheduling.Node == nil) {
		return false
	}
	pod := &corev1.Pod{}
	pod.Namespace, pod.Name = t.Namespace, "plain"
	for _, identifier := range profile.Identifiers {
		count, err := resource.ParseQuantity(identifier.DefaultCount.String())
		if err != nil {
			return false
		}
		pod.Spec.Containers = append(pod.Spec.Containers, corev1.Container{
			Name: fmt.Sprint("c", len(pod.Spec.Containers)), Image: "example.test/plain",
			Resources: corev1.ResourceRequirements{Limits: corev1.ResourceList{corev1.ResourceName(identifier.Identifier): count}},
		})
	}
	pod.Spec.Containers = append(pod.Spec.Containers, corev1.Container{Name: "main", Image: "example.test/plain"})
	if profile.Scheduling != nil && profile.Scheduling.Node != nil {
		pod.Spec.NodeSelector, pod.Spec.Tolerations = profile.Scheduling.Node.NodeSelector, profile.Scheduling.Node.Tolerations
	}
	return t.Client.Create(ctx, pod, client.DryRunAll) == nil
}
