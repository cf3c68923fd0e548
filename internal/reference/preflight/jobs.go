package preflight

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/fnv"
	"maps"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/defects"
	"github.com/odhsim/odhsim/internal/driver"
)

const (
	prefix = "kmm.node.kubernetes.io/"
	// PodSelector selects every pod that preflight starts.
	PodSelector = partOfLabel + "=kmm"
	partOfLabel = "app.kubernetes.io/part-of"
	// podTypeLabel tells a build pod from a sign pod. The releases that pull have actionLabel in its place.
	podTypeLabel   = prefix + "pod-type"
	actionLabel    = prefix + "resource-type"
	kernelLabel    = prefix + "target-kernel"
	hashAnnotation = prefix + "last-hash"
	gcFinalizer    = prefix + "gc-delay"
	eventFinalizer = prefix + "job-event-finalizer"
)

// A job is a stage whose work a pod does.
type job struct {
	podType, action, activity, success string
	// draft returns the pod's spec and annotations, and the content of the objects that it reads.
	draft func(context.Context, *pass, *driver.Driver) (pod *corev1.Pod, inputs []string, err error)
}

var (
	build = job{podType: "build", action: "BuildImage", activity: "build", success: "build compiles", draft: draftBuild}
	sign  = job{podType: "sign", action: "SignImage", activity: "signing", success: "sign completes", draft: draftSign}
)

func (j job) run(ctx context.Context, p *pass, c *check) {
	verified, err := j.sync(ctx, p, c.driver)
	c.verified = verified
	switch {
	case err != nil:
		c.reason = fmt.Sprintf("Failed to verify %s for module %s, kernel version %s, error %v",
			j.activity, c.entry.Name, c.driver.Kernel, err)
	case !c.verified:
		c.reason = "Waiting for " + j.podType + " verification"
	case p.validation.Spec.PushBuiltImage:
		c.reason = j.success + " and image pushed"
	default:
		c.reason = j.success
	}
}

// purpose returns the label that says what the job's pod is for.
func (j job) purpose(p *pass) (key, value string) {
	if p.pulls {
		return actionLabel, j.action
	}
	return podTypeLabel, j.podType
}

func (j job) selector(p *pass, d *driver.Driver) map[string]string {
	key, value := j.purpose(p)
	return map[string]string{prefix + "module.name": d.Module.Name, kernelLabel: driver.Normalise(d.Kernel), key: value}
}

func (j job) pod(ctx context.Context, p *pass, d *driver.Driver) (*corev1.Pod, error) {
	pod, inputs, err := j.draft(ctx, p, d)
	if err != nil {
		return nil, fmt.Errorf("could not make Pod template: %w", err)
	}
	hash := fnv.New64()
	err = json.NewEncoder(hash).Encode([]any{pod, inputs})
	if err != nil {
		return nil, err
	}
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, hashAnnotation, strconv.FormatUint(hash.Sum64(), 10))
	pod.GenerateName = d.Module.Name + "-" + j.podType + "-"
	pod.Namespace = d.Module.Namespace
	_, purpose := j.purpose(p)
	pod.Labels = map[string]string{
		"app.kubernetes.io/name":      "kmm",
		partOfLabel:                   "kmm",
		"app.kubernetes.io/component": purpose,
	}
	maps.Copy(pod.Labels, j.selector(p, d))
	if !p.pulls {
		// The pod follower takes these off again.
		pod.Finalizers = []string{gcFinalizer, eventFinalizer}
	}
	pod.OwnerReferences = p.asOwner()
	return pod, nil
}

func (p *pass) asOwner() []metav1.OwnerReference {
	return []metav1.OwnerReference{*metav1.NewControllerRef(p.validation, api.PreflightValidation)}
}

// ownPods lists the validation's pods that have some labels. It asks the server, since a cache could miss a pod of the pass before.
func (p *pass) ownPods(ctx context.Context, namespace string, labels map[string]string) ([]corev1.Pod, error) {
	var pods corev1.PodList
	err := p.live.List(ctx, &pods, client.InNamespace(namespace), client.MatchingLabels(labels))
	isForeign := func(pod corev1.Pod) bool { return !metav1.IsControlledBy(&pod, p.validation) }
	return slices.DeleteFunc(pods.Items, isForeign), err
}

// ensurePod returns the job's pod. It is nil if that has only now been created, or deleted because its inputs have changed.
func (j job) ensurePod(ctx context.Context, p *pass, d *driver.Driver) (*corev1.Pod, error) {
	wanted, err := j.pod(ctx, p, d)
	if err != nil {
		return nil, err
	}
	pods, err := p.ownPods(ctx, wanted.Namespace, j.selector(p, d))
	if err != nil {
		return nil, err
	}
	if len(pods) > 1 {
		return nil, errors.New("expected 0 or 1 " + j.podType + " pod")
	}
	if len(pods) == 0 {
		return nil, p.Create(ctx, wanted)
	}
	pod := &pods[0]
	if pod.Annotations[hashAnnotation] != wanted.Annotations[hashAnnotation] {
		return nil, client.IgnoreNotFound(p.Delete(ctx, pod))
	}
	return pod, nil
}

// sync makes sure that the right pod exists, and reports whether it has succeeded.
func (j job) sync(ctx context.Context, p *pass, d *driver.Driver) (bool, error) {
	pod, err := j.ensurePod(ctx, p, d)
	if pod == nil {
		return false, err
	}
	switch pod.Status.Phase {
	case corev1.PodSucceeded:
		return true, nil
	case corev1.PodPending, corev1.PodRunning:
		return false, nil
	case corev1.PodFailed:
		if pod.DeletionTimestamp != nil || p.defects.Hit(defects.FailedPodWaits, "pod %s has failed", pod.Name) {
			return false, nil
		}
		return false, fmt.Errorf("pod %s failed", pod.Name)
	default:
		return false, fmt.Errorf("unknown status: %v", pod.Status.Phase)
	}
}
