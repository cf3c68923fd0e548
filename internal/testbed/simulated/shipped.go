package simulated

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/await"
	"github.com/odhsim/odhsim/internal/install"
	"github.com/odhsim/odhsim/internal/manifest"
	"github.com/odhsim/odhsim/internal/openshift"
	"github.com/odhsim/odhsim/internal/target"
	"github.com/odhsim/odhsim/internal/testbed"
)

const (
	// mostCrashes allows for an operator that ends once or twice while what it needs is being set up.
	mostCrashes   = 3
	logLinesShown = 20
)

// shipped is the part of a target that its install and bundle describe. Its programs run in pods.
type shipped struct {
	*target.Shipment
	cluster   *Cluster
	installed bool
}

// start installs the target, the first time, and returns once its Deployments are available.
func (s *shipped) start(ctx context.Context) error {
	if s.installed {
		return s.awaitDeployments(ctx)
	}
	s.installed = true
	var first, webhooks, last []manifest.Object
	for _, obj := range testbed.InOrder(s.Objects) {
		kind := obj.GroupVersionKind()
		switch {
		case kind == openshift.MutatingWebhooks, kind == openshift.ValidatingWebhooks:
			webhooks = append(webhooks, obj)
		case s.defines(obj):
			last = append(last, obj)
		default:
			first = append(first, obj)
		}
	}
	// Its webhooks would refuse whatever they match until its pods are up, and its own kinds may need them.
	if err := s.apply(ctx, slices.Concat(first, webhooks)); err != nil {
		return err
	}
	if err := s.awaitDeployments(ctx); err != nil {
		return err
	}
	return s.apply(ctx, last)
}

func (s *shipped) defines(obj manifest.Object) bool {
	return slices.ContainsFunc(s.CRDs, func(crd *apiextensionsv1.CustomResourceDefinition) bool {
		return crd.Spec.Group == obj.GroupVersionKind().Group && crd.Spec.Names.Kind == obj.GetKind()
	})
}

func (s *shipped) apply(ctx context.Context, objects []manifest.Object) error {
	for _, obj := range objects {
		if err := s.applyOne(ctx, obj.Unstructured); err != nil {
			return obj.Source.Errorf(nil, "installing %s %q: %v", obj.GetKind(), obj.GetName(), err)
		}
	}
	return nil
}

func (s *shipped) applyOne(ctx context.Context, written *unstructured.Unstructured) error {
	c := s.cluster.Client
	obj := testbed.Portable(written)
	if obj.GroupVersionKind() == api.ClusterServiceVersion {
		obj.Object["status"] = written.Object["status"]
	}
	namespaced, err := c.IsObjectNamespaced(obj)
	if err != nil {
		return err
	}
	if !namespaced {
		obj.SetNamespace("")
		return install.Objects(ctx, c, obj)
	}
	obj.SetNamespace(cmp.Or(obj.GetNamespace(), s.Namespace))
	err = c.Create(ctx, api.Object(api.Namespace, "", obj.GetNamespace()))
	if client.IgnoreAlreadyExists(err) != nil {
		return err
	}
	return install.Objects(ctx, c, obj)
}

func (s *shipped) awaitDeployments(ctx context.Context) error {
	for _, written := range s.Deployments {
		var deployment appsv1.Deployment
		if err := s.cluster.Client.Get(ctx, client.ObjectKeyFromObject(written), &deployment); err != nil {
			return fmt.Errorf("reading the target's Deployment: %w", err)
		}
		err := s.awaitPods(ctx, &deployment)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err != nil {
			return s.explain(ctx, &deployment, err)
		}
	}
	return nil
}

// awaitPods looks at the pods themselves, since their Deployment does not tell a slow start from a crash.
func (s *shipped) awaitPods(ctx context.Context, deployment *appsv1.Deployment) error {
	selector, err := metav1.LabelSelectorAsSelector(deployment.Spec.Selector)
	if err != nil {
		return err
	}
	timeout := s.cluster.Target.Timeout
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	watch := startWatch{wanted: int(*deployment.Spec.Replicas), restartsBefore: map[string]int32{}}
	pods := await.Query{Kind: api.Pod, Namespace: deployment.Namespace, Labels: selector}
	err = await.Until(ctx, s.cluster.Client, pods, func(objects []unstructured.Unstructured) error {
		watch.look(objects)
		if watch.crashing {
			return nil
		}
		return watch.complaint
	})
	switch {
	case watch.crashing:
		return fmt.Errorf("keeps crashing: %w", watch.complaint)
	case err != nil:
		return fmt.Errorf("is not available after %v: %w", timeout, cmp.Or(watch.complaint, err))
	}
	return nil
}

// A startWatch follows the pods of one Deployment while they start.
type startWatch struct {
	wanted int
	// restartsBefore holds each container's count when it was first seen.
	restartsBefore map[string]int32

	complaint error
	crashing  bool
}

func (w *startWatch) look(objects []unstructured.Unstructured) {
	ready := 0
	var troubles []string
	for _, obj := range objects {
		var pod corev1.Pod
		if api.Reshape(obj.Object, &pod) != nil || pod.DeletionTimestamp != nil {
			continue
		}
		trouble := troubleOf(&pod)
		if trouble == "" {
			ready++
			continue
		}
		troubles = append(troubles, "pod "+pod.Name+": "+trouble)
		w.countCrashes(&pod)
	}
	w.complaint = nil
	if ready < w.wanted {
		count := fmt.Sprintf("%d of %d pods are ready", ready, w.wanted)
		w.complaint = errors.New(strings.Join(slices.Insert(troubles, 0, count), "\n  "))
	}
	w.crashing = w.crashing && w.complaint != nil
}

func (w *startWatch) countCrashes(pod *corev1.Pod) {
	for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		key := pod.Name + "/" + container.Name
		if _, seen := w.restartsBefore[key]; !seen {
			w.restartsBefore[key] = container.RestartCount
		}
		if container.RestartCount-w.restartsBefore[key] >= mostCrashes {
			w.crashing = true
		}
	}
}

// troubleOf says why a pod is not ready. It is empty if it is.
func troubleOf(pod *corev1.Pod) string {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodReady && condition.Status == corev1.ConditionTrue {
			return ""
		}
		if condition.Type == corev1.PodScheduled && condition.Status == corev1.ConditionFalse {
			return "it is not scheduled: " + condition.Message
		}
	}
	for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if !container.Ready {
			return "container " + container.Name + " " + stateOf(container)
		}
	}
	return "it is " + string(pod.Status.Phase)
}

func stateOf(container corev1.ContainerStatus) string {
	state := "is running, and not ready"
	if waiting := container.State.Waiting; waiting != nil {
		state = strings.TrimSuffix("is waiting: "+waiting.Reason+": "+waiting.Message, ": ")
	}
	if container.State.Terminated != nil {
		state = "has stopped"
	}
	ended := cmp.Or(container.State.Terminated, container.LastTerminationState.Terminated)
	if ended == nil {
		return state
	}
	return strings.TrimSpace(fmt.Sprintf("%s; it last ended with status %d %s", state, ended.ExitCode, ended.Message))
}

// explain adds why pods could not be made, if that is so, and the end of the log.
func (s *shipped) explain(ctx context.Context, deployment *appsv1.Deployment, failure error) error {
	var more strings.Builder
	// The failure is reported with or without the Deployment's own account of it.
	_ = s.cluster.Client.Get(ctx, client.ObjectKeyFromObject(deployment), deployment)
	for _, condition := range deployment.Status.Conditions {
		if condition.Type == appsv1.DeploymentReplicaFailure {
			more.WriteString("\n  " + condition.Message)
		}
	}
	if log := s.cluster.Log.Tail(logLinesShown); log != "" {
		more.WriteString("\nThe target's log ends:\n" + log)
	}
	return fmt.Errorf("the target's Deployment %s/%s %w%s", deployment.Namespace, deployment.Name, failure, more.String())
}
