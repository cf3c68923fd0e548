package check

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/await"
	"github.com/odhsim/odhsim/internal/testbed"
	"github.com/odhsim/odhsim/internal/workloads"
)

var placingLabels = labels.Set{"odhsim.io/placing": "true"}

// A placing is a valid pod that waits for the scheduler's verdict.
type placing struct {
	entry *entry
	pod   *corev1.Pod
}

// place gives the scheduler one pod of each workload, in the input's order, so that they compete for the fleet.
// The pods go to the session's namespace, but each has been through the admission of its own.
func (c *checker) place(ctx context.Context) error {
	if len(c.placings) == 0 {
		return nil
	}
	err := c.clearOldWorkloads(ctx)
	if err != nil {
		return err
	}
	err = c.awaitDefaultAccount(ctx, c.Namespace)
	if err != nil {
		return err
	}
	waiting := map[string]*entry{}
	for i, p := range c.placings {
		name := fmt.Sprintf("placing-%05d", i)
		waiting[name] = p.entry
		err = c.createPlacingPod(ctx, name, p.pod.Spec)
		if err != nil {
			return fmt.Errorf("%s: %w", p.entry.Name, err)
		}
	}
	query := await.Query{Kind: api.Pod, Namespace: c.Namespace, Labels: placingLabels.AsSelector()}
	return c.Await(ctx, query, func(pods []unstructured.Unstructured) error {
		for _, pod := range pods {
			e := waiting[pod.GetName()]
			fate := describePlacement(&pod, c.FleetName)
			if e != nil && fate != "" {
				e.note("placement", nil, "its pod is valid, and %s", fate)
				delete(waiting, pod.GetName())
			}
		}
		if len(waiting) > 0 {
			return fmt.Errorf("the scheduler has not looked at %d pods", len(waiting))
		}
		return nil
	})
}

func (c *checker) createPlacingPod(ctx context.Context, name string, original corev1.PodSpec) error {
	var spec map[string]any
	err := api.Reshape(schedulable(original), &spec)
	if err != nil {
		return err
	}
	pod := api.Object(api.Pod, c.Namespace, name)
	pod.SetLabels(placingLabels)
	pod.Object["spec"] = spec
	return c.Do(ctx, testbed.Request{Verb: testbed.Create, Object: pod}).Err
}

// describePlacement is empty until the scheduler has looked at the pod.
func describePlacement(pod *unstructured.Unstructured, fleet string) string {
	node := api.Text(pod, "spec", "nodeName")
	if node != "" {
		return fmt.Sprintf("lands on %s of fleet %s", node, fleet)
	}
	scheduled := api.StatusOf(pod).Condition(string(corev1.PodScheduled))
	if scheduled == nil {
		return ""
	}
	reason, _, _ := strings.Cut(scheduled.Message, " preemption:")
	return fmt.Sprintf("stays Pending on fleet %s: %s", fleet, reason)
}

// clearOldWorkloads frees what the workloads of the old manifests hold.
func (c *checker) clearOldWorkloads(ctx context.Context) error {
	for _, old := range c.input.Old {
		if !isWorkload(old) {
			continue
		}
		obj := api.Object(old.GroupVersionKind(), cmp.Or(old.GetNamespace(), c.DefaultNamespace), old.GetName())
		err := c.Do(ctx, testbed.Request{Verb: testbed.Delete, Object: obj}).Err
		// One that was refused is not there to delete.
		if err != nil && classify(err) != refused {
			return err
		}
	}
	selector, err := labels.Parse(workloads.NameLabel)
	if err != nil {
		return err
	}
	return c.Await(ctx, await.Query{Kind: api.Pod, Labels: selector}, await.Gone)
}

// schedulable keeps what decides a pod's node, and drops what would need objects that the input may not hold.
func schedulable(spec corev1.PodSpec) corev1.PodSpec {
	return corev1.PodSpec{
		InitContainers:                bareContainers(spec.InitContainers),
		Containers:                    bareContainers(spec.Containers),
		Resources:                     spec.Resources,
		NodeSelector:                  spec.NodeSelector,
		Affinity:                      spec.Affinity,
		Tolerations:                   spec.Tolerations,
		TerminationGracePeriodSeconds: new(int64(0)),
	}
}

func bareContainers(containers []corev1.Container) []corev1.Container {
	var bare []corev1.Container
	for _, container := range containers {
		bare = append(bare, corev1.Container{
			Name:          container.Name,
			Image:         container.Image,
			Resources:     corev1.ResourceRequirements{Requests: container.Resources.Requests, Limits: container.Resources.Limits},
			RestartPolicy: container.RestartPolicy,
		})
	}
	return bare
}
