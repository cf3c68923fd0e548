package check

import (
	"cmp"
	"context"
	"fmt"
	"slices"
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
	spec  corev1.PodSpec
	// queued is set if Kueue would have its say first.
	queued bool
}

// awaitPlace lines a valid pod up for the scheduler, unless the nodes are not the user's.
func (c *checker) awaitPlace(e *entry, workload *unstructured.Unstructured, pod *corev1.Pod) {
	const unplaced = "pods are validated, and placed only if --fleet names the nodes"
	if c.dryRunsOnly || e.Verdict == topicRefused {
		return
	}
	if !c.FleetNamed && c.input.Fleet == "" {
		if !slices.Contains(c.report.Notes, unplaced) {
			c.note(unplaced)
		}
		return
	}
	p := placing{entry: e, spec: pod.Spec, queued: workload.GetLabels()[api.QueueLabel] != ""}
	name, _ := runtimePath.In(workload.Object).(string)
	runtime, found := c.tree.present.find(servingRuntime, e.source.GetNamespace(), name)
	if found {
		p.spec = withRuntime(p.spec, runtime)
	}
	if p.queued {
		e.note("placement", nil, "it goes through a queue, and admission by Kueue is not simulated")
	}
	c.placings = append(c.placings, p)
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
	nodes := &corev1.NodeList{}
	err = c.Client.List(ctx, nodes)
	if err != nil {
		return err
	}
	waiting := map[string]placing{}
	for i, p := range c.placings {
		name := fmt.Sprintf("placing-%05d", i)
		err = c.createPlacingPod(ctx, name, p.spec)
		switch classifyPod(err) {
		case admitted:
			waiting[name] = p
		case refused:
			p.entry.fail("invalid pod", runtimePath, "with what its ServingRuntime adds: %v", err)
		case undecided, unanswered:
			return fmt.Errorf("%s: %w", p.entry.Name, err)
		}
	}
	query := await.Query{Kind: api.Pod, Namespace: c.Namespace, Labels: placingLabels.AsSelector()}
	return c.Await(ctx, query, func(pods []unstructured.Unstructured) error {
		for _, pod := range pods {
			p, isWaiting := waiting[pod.GetName()]
			if isWaiting && c.reportPlacement(p, &pod, nodes.Items) {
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

// reportPlacement is false until the scheduler has looked at the pod.
func (c *checker) reportPlacement(p placing, pod *unstructured.Unstructured, nodes []corev1.Node) bool {
	node := api.Text(pod, "spec", "nodeName")
	if node != "" {
		p.entry.note("placement", nil, "its pod is valid, and lands on %s of fleet %s", node, c.FleetName)
		return true
	}
	scheduled := api.StatusOf(pod).Condition(string(corev1.PodScheduled))
	if scheduled == nil {
		return false
	}
	reason, _, _ := strings.Cut(scheduled.Message, " preemption:")
	// The stored pod has the requests that its limits imply, and the tolerations that admission adds.
	stored := &corev1.Pod{}
	unreadable := api.Reshape(pod.Object, stored)
	couldFit := slices.ContainsFunc(nodes, func(node corev1.Node) bool { return fitsWhenEmpty(stored, &node) })
	// A queue's flavor may add the toleration that the pod lacks.
	if couldFit || p.queued || unreadable != nil {
		p.entry.warn("placement", nil, "its pod is valid, and stays Pending on fleet %s: %s", c.FleetName, reason)
		p.entry.suggest("Add nodes, or have it or the workloads before it ask for less.")
	} else {
		p.entry.fail("placement", nil, "its pod stays Pending, since no node of fleet %s could ever take it: %s", c.FleetName, reason)
		p.entry.suggest("Give it, or its profile, the toleration, node selector and resources that fit one of the nodes.")
	}
	return true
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
