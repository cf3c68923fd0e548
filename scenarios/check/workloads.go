package check

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/scenarios/fieldpath"
	"github.com/odhsim/odhsim/sim"
	"github.com/odhsim/odhsim/sim/api"
	"github.com/odhsim/odhsim/sim/await"
	"github.com/odhsim/odhsim/sim/workloads"
)

const (
	// imageSelection lets a Notebook leave its image to the notebook controller.
	imageSelection = "notebooks.opendatahub.io/last-image-selection"
	placingLabel   = "odhsim.io/placing"
)

// A placing is a valid pod that waits for the scheduler's verdict.
type placing struct {
	*entry
	pod *corev1.Pod
}

// validate returns a workload's pod, and why it is invalid. Being forbidden is about the cluster, not the pod.
func (c *checker) validate(ctx context.Context, workload *unstructured.Unstructured) (pod *corev1.Pod, invalid, err error) {
	if pod, invalid = workloads.Pod(workload); invalid != nil {
		return nil, invalid, nil
	}
	if selected := workload.GetAnnotations()[imageSelection]; selected != "" && len(pod.Spec.Containers) > 0 {
		pod.Spec.Containers[0].Image = cmp.Or(strings.TrimSpace(pod.Spec.Containers[0].Image), selected)
	}
	// A fixed name keeps the server's message the same from run to run.
	pod.Name, pod.GenerateName, pod.Labels = "pod", "", nil
	// A class that this cluster lacks would be forbidden before the pod is validated.
	pod.Spec.RuntimeClassName, pod.Spec.Overhead, pod.Spec.PriorityClassName, pod.Spec.Priority, pod.Spec.PreemptionPolicy = nil, nil, "", nil, nil
	// So would a service account, which the workload's controller may have yet to make.
	pod.Spec.ServiceAccountName = ""
	pod.Spec.DeprecatedServiceAccount = ""
	switch err = c.Client.Create(ctx, pod.DeepCopy(), client.DryRunAll); {
	case apierrors.IsInvalid(err):
		return nil, err, nil
	case apierrors.IsForbidden(err), apierrors.IsAlreadyExists(err):
		return pod, nil, nil
	}
	return pod, nil, err
}

func (c *checker) followWorkload(ctx context.Context, e *entry, admitted *unstructured.Unstructured) error {
	var injected []string
	for _, path := range []fieldpath.Path{specPath, {"metadata", "labels"}} {
		for _, ch := range changes(path, path.In(e.sent.Object), path.In(admitted.Object)) {
			if ch.topic() != "respelled" {
				injected = append(injected, ch.path.String()+" = "+show(ch.read))
			}
		}
	}
	if profile := e.sent.GetAnnotations()[api.ProfileAnnotation]; profile != "" {
		e.note("injected", fieldpath.Path{"metadata", "annotations", api.ProfileAnnotation}, "profile %q sets %s", profile, cmp.Or(strings.Join(injected, "; "), "nothing"))
	}
	pod, invalid, err := c.validate(ctx, admitted)
	if invalid != nil {
		e.fail("invalid pod", specPath, "%v", invalid)
	} else if err == nil && c.Simulated() {
		c.placings = append(c.placings, placing{e, pod})
	}
	if admitted.GetLabels()[api.QueueLabel] != "" {
		e.note("placement", nil, "it goes through a queue, and admission by Kueue is not simulated")
	}
	return err
}

// tryProfile makes only notes: a workload that the profile does break has its own finding.
func (c *checker) tryProfile(ctx context.Context, e *entry) error {
	bare := c.Do(ctx, sim.Request{Verb: sim.Create, Object: workloads.Minimal(api.Notebook, e.sent.GetNamespace(), "odhsim-trial", e.sent.GetName()), DryRun: true})
	if bare.Refused() {
		e.note("profile", nil, "a workload that sets no resources would be refused: %v", bare.Err)
		return nil
	} else if bare.Err != nil {
		return bare.Err
	}
	_, invalid, err := c.validate(ctx, bare.Object)
	if invalid != nil {
		e.note("profile", fieldpath.Path{"spec", "identifiers"}, "a workload that sets no resources would be invalid: %v", invalid)
	} else {
		e.note("profile", nil, "a workload that sets no resources would be valid")
	}
	return err
}

// place gives the scheduler one pod of each workload, in the input's order, so that they compete for the fleet.
func (c *checker) place(ctx context.Context) error {
	if len(c.placings) == 0 {
		return nil
	}
	if err := c.clearOldWorkloads(ctx); err != nil {
		return err
	}
	waiting := map[string]*entry{}
	for i, p := range c.placings {
		obj := api.Object(api.Pod, c.Namespace, fmt.Sprintf("placing-%05d", i))
		obj.SetLabels(map[string]string{placingLabel: "true"})
		var spec map[string]any
		if err := api.Reshape(schedulable(p.pod.Spec), &spec); err != nil {
			return err
		}
		obj.Object["spec"], waiting[obj.GetName()] = spec, p.entry
		if err := c.Do(ctx, sim.Request{Verb: sim.Create, Object: obj}).Err; err != nil {
			return err
		}
	}
	return c.Await(ctx, await.Query{Kind: api.Pod, Namespace: c.Namespace, Labels: labels.Set{placingLabel: "true"}.AsSelector()}, func(pods []unstructured.Unstructured) error {
		for i := range pods {
			if e := waiting[pods[i].GetName()]; e == nil {
				continue
			} else if node := api.Text(&pods[i], "spec", "nodeName"); node != "" {
				e.note("placement", nil, "its pod is valid, and lands on %s of fleet %s", node, c.FleetName())
			} else if scheduled := api.StatusOf(&pods[i]).Condition(string(corev1.PodScheduled)); scheduled != nil {
				reason, _, _ := strings.Cut(scheduled.Message, " preemption:")
				e.note("placement", nil, "its pod is valid, and stays Pending on fleet %s: %s", c.FleetName(), reason)
			} else {
				continue
			}
			delete(waiting, pods[i].GetName())
		}
		if len(waiting) > 0 {
			return fmt.Errorf("the scheduler has not looked at %d pods", len(waiting))
		}
		return nil
	})
}

// clearOldWorkloads frees what the workloads of the old manifests hold.
func (c *checker) clearOldWorkloads(ctx context.Context) error {
	for _, old := range c.From.Objects {
		if _, isWorkload := api.WorkloadOf(kindOf(old)); isWorkload {
			obj := api.Object(old.GroupVersionKind(), cmp.Or(old.GetNamespace(), corev1.NamespaceDefault), old.GetName())
			if response := c.Do(ctx, sim.Request{Verb: sim.Delete, Object: obj}); response.Err != nil && !refused(response) {
				return response.Err
			}
		}
	}
	selector, _ := labels.Parse(workloads.NameLabel)
	return c.Await(ctx, await.Query{Kind: api.Pod, Labels: selector}, await.Gone)
}

// schedulable keeps what decides a pod's node, and drops what would need objects that the input may not hold.
func schedulable(spec corev1.PodSpec) corev1.PodSpec {
	strip := func(containers []corev1.Container) (bare []corev1.Container) {
		for _, container := range containers {
			container.Resources.Claims = nil
			bare = append(bare, corev1.Container{Name: container.Name, Image: container.Image, Resources: container.Resources, RestartPolicy: container.RestartPolicy})
		}
		return bare
	}
	return corev1.PodSpec{
		InitContainers: strip(spec.InitContainers), Containers: strip(spec.Containers), TerminationGracePeriodSeconds: new(int64(0)),
		NodeSelector: spec.NodeSelector, Affinity: spec.Affinity, Tolerations: spec.Tolerations,
	}
}
