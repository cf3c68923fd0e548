package preflight

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/fnv"
	"maps"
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
	// PodTypeLabel is on every build and sign pod.
	PodTypeLabel   = prefix + "pod-type"
	kernelLabel    = prefix + "target-kernel"
	hashAnnotation = prefix + "last-hash"
	gcFinalizer    = prefix + "gc-delay"
	eventFinalizer = prefix + "job-event-finalizer"
)

// A job is a stage whose work a pod does.
type job struct {
	podType, activity, success string
	// draft returns the pod's spec and annotations, and the content of the objects that it reads.
	draft func(context.Context, *pass, *driver.Driver) (pod *corev1.Pod, inputs []string, err error)
}

var (
	build = job{podType: "build", activity: "build", success: "build compiles", draft: draftBuild}
	sign  = job{podType: "sign", activity: "signing", success: "sign completes", draft: draftSign}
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

func (j job) selector(d *driver.Driver) map[string]string {
	return map[string]string{prefix + "module.name": d.Module.Name, kernelLabel: driver.Normalise(d.Kernel), PodTypeLabel: j.podType}
}

func (j job) pod(ctx context.Context, p *pass, d *driver.Driver) (*corev1.Pod, error) {
	pod, inputs, err := j.draft(ctx, p, d)
	if err != nil {
		return nil, fmt.Errorf("could not make Pod template: %w", err)
	}
	hash := fnv.New64()
	if err := json.NewEncoder(hash).Encode([]any{pod, inputs}); err != nil {
		return nil, err
	}
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, hashAnnotation, strconv.FormatUint(hash.Sum64(), 10))
	pod.GenerateName = d.Module.Name + "-" + j.podType + "-"
	pod.Namespace = d.Module.Namespace
	pod.Labels = map[string]string{
		"app.kubernetes.io/name":      "kmm",
		"app.kubernetes.io/part-of":   "kmm",
		"app.kubernetes.io/component": j.podType,
	}
	maps.Copy(pod.Labels, j.selector(d))
	pod.Finalizers = []string{gcFinalizer, eventFinalizer}
	pod.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(p.validation, api.PreflightValidation)}
	return pod, nil
}

// sync makes sure that the right pod exists, and reports whether it has succeeded.
func (j job) sync(ctx context.Context, p *pass, d *driver.Driver) (bool, error) {
	wanted, err := j.pod(ctx, p, d)
	if err != nil {
		return false, err
	}
	// A cache could miss the pod of the pass before, and so make a second.
	var candidates corev1.PodList
	if err := p.live.List(ctx, &candidates, client.InNamespace(wanted.Namespace), client.MatchingLabels(j.selector(d))); err != nil {
		return false, err
	}
	var pod *corev1.Pod
	for i := range candidates.Items {
		if metav1.IsControlledBy(&candidates.Items[i], p.validation) {
			if pod != nil {
				return false, errors.New("expected 0 or 1 " + j.podType + " pod")
			}
			pod = &candidates.Items[i]
		}
	}
	if pod == nil {
		return false, p.Create(ctx, wanted)
	}
	if pod.Annotations[hashAnnotation] != wanted.Annotations[hashAnnotation] {
		return false, client.IgnoreNotFound(p.Delete(ctx, pod))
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
