package invariants

import (
	"context"
	"fmt"
	"reflect"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
	infrav1 "github.com/odhsim/odhsim/internal/api/infrastructure/v1"
	"github.com/odhsim/odhsim/internal/mutation"
	"github.com/odhsim/odhsim/internal/testbed"
	"github.com/odhsim/odhsim/internal/workloads"
)

func validPod(ctx context.Context, t *trial, sequence mutation.Sequence) error {
	// Few random profiles are usable, and a dry run tells that at a tenth of the cost.
	admitted, err := t.dryRunResult(ctx, sequence)
	if admitted == nil {
		return err
	}
	var profile infrav1.HardwareProfile
	if api.Reshape(admitted, &profile) != nil || !t.usable(ctx, profile.Spec) {
		return nil //nolint:nilerr // A profile that no program could read gives no pod to judge.
	}
	response, err := t.send(ctx, sequence[len(sequence)-1], store)
	if response.Err != nil {
		return err
	}
	for _, workload := range api.Workloads {
		err := t.checkInjection(ctx, workload, profile.Name)
		if err != nil || len(t.outcome.Violations) > 0 {
			return err
		}
	}
	return nil
}

// checkInjection judges only a workload that the target has done something with.
func (t *trial) checkInjection(ctx context.Context, workload api.Workload, profile string) error {
	bare := workloads.Minimal(workload, t.Namespace, "workload", profile)
	injected := t.Do(ctx, testbed.Request{Verb: testbed.Create, Object: bare, DryRun: true})
	if injected.Err != nil && !injected.Refused() {
		return fmt.Errorf("sending a %s with the profile: %w", workload.Kind.Kind, injected.Err)
	}
	if injected.Refused() || reflect.DeepEqual(injected.Object.Object["spec"], bare.Object["spec"]) {
		return nil
	}
	pod, err := workloads.Pod(injected.Object)
	if err != nil {
		t.noteViolation("unreadable", "", "the Pod of a %s is invalid: %v", workload.Kind.Kind, err)
		return nil
	}
	err = t.Client.Create(ctx, pod, client.DryRunAll)
	switch {
	case err == nil:
		t.noteVerdict()
	case apierrors.IsInvalid(err):
		for _, cause := range causesOf(err) {
			t.noteViolation(cause.Field, "", "the Pod of a %s is invalid: %s: %s", workload.Kind.Kind, cause.Field, cause.Message)
		}
	}
	return nil
}

// usable reports whether a profile has default counts or scheduling, and some Pod can have them. If not, injection is not to blame.
func (t *trial) usable(ctx context.Context, profile infrav1.Spec) bool {
	choosesNodes := profile.Scheduling != nil && profile.Scheduling.Node != nil
	if len(profile.Identifiers) == 0 && !choosesNodes {
		return false
	}
	pod := &corev1.Pod{}
	pod.Namespace = t.Namespace
	pod.Name = "plain"
	pod.Spec.Containers = []corev1.Container{{Name: "main", Image: "example.test/plain"}}
	for i, identifier := range profile.Identifiers {
		count, err := resource.ParseQuantity(identifier.DefaultCount.String())
		if err != nil {
			return false
		}
		pod.Spec.Containers = append(pod.Spec.Containers, corev1.Container{
			Name:      fmt.Sprint("c", i),
			Image:     "example.test/plain",
			Resources: corev1.ResourceRequirements{Limits: corev1.ResourceList{corev1.ResourceName(identifier.Identifier): count}},
		})
	}
	if choosesNodes {
		pod.Spec.NodeSelector = profile.Scheduling.Node.NodeSelector
		pod.Spec.Tolerations = profile.Scheduling.Node.Tolerations
	}
	return t.Client.Create(ctx, pod, client.DryRunAll) == nil
}
