package check

import (
	"context"
	"strconv"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/capacity"
	"github.com/odhsim/odhsim/internal/manifest"
	"github.com/odhsim/odhsim/internal/testbed"
	"github.com/odhsim/odhsim/internal/workloads"
)

// This file places Kubernetes' own workloads. They take their share of the fleet, and nothing else about them is judged.

// plainKinds holds the path of each one's number of pods.
var plainKinds = map[schema.GroupKind][]string{
	{Group: "apps", Kind: "Deployment"}:  {"spec", "replicas"},
	{Group: "apps", Kind: "StatefulSet"}: {"spec", "replicas"},
	{Group: "batch", Kind: "Job"}:        {"spec", "parallelism"},
	{Kind: "Pod"}:                        nil,
}

func isPlain(obj manifest.Object) bool {
	_, found := plainKinds[kindOf(obj)]
	return found
}

// placesPlain reports whether an object is a user's plain workload that goes on the fleet. One that has an owner is the
// dump of what something else makes.
func (c *checker) placesPlain(obj manifest.Object) bool {
	if !isPlain(obj) || !c.hasFleet() || len(obj.GetOwnerReferences()) > 0 {
		return false
	}
	namespace := obj.GetNamespace()
	for _, dsci := range c.tree.present[api.DSCInitialization.GroupKind()] {
		if namespace != "" && namespace == api.Text(dsci.Unstructured, "spec", "applicationsNamespace") {
			return false
		}
	}
	return !capacity.IsReserved(namespace) && namespace != c.applicationsNamespace()
}

// runPlain scales a workload up a batch at a time, as the stand-ins do, since Kubernetes would make every pod that it asks for.
func (c *checker) runPlain(ctx context.Context, p *placing, follower *capacity.Follower) (capacity.Settlement, error) {
	obj := p.entry.sent.DeepCopy()
	path := plainKinds[kindOf(p.entry.source)]
	wanted, _, _ := unstructured.NestedInt64(obj.Object, path...)
	count := workloads.EndOfBatch(0)
	if wanted > count {
		obj.SetAnnotations(labels.Merge(obj.GetAnnotations(), labels.Set{capacity.WantedAnnotation: strconv.FormatInt(wanted, 10)}))
	}
	for {
		if wanted > workloads.EndOfBatch(0) {
			// The path exists, since the number was read from it.
			_ = unstructured.SetNestedField(obj.Object, min(count, wanted), path...)
		}
		err := p.note(c.createOrPatchPlain(ctx, obj))
		if err != nil {
			return capacity.Settlement{}, err
		}
		answer, err := follower.Settled(ctx)
		if err != nil || p.stored == nil {
			return answer, err
		}
		workload, _ := answer.Find(capacity.RefOf(p.stored))
		if workload.Running < count || count >= min(wanted, workloads.MostPods) {
			return answer, nil
		}
		count = workloads.EndOfBatch(count)
	}
}

func (c *checker) createOrPatchPlain(ctx context.Context, obj *unstructured.Unstructured) testbed.Response {
	verb := testbed.Create
	if c.Read(ctx, obj).Err == nil {
		verb = testbed.Patch
	}
	return c.Do(ctx, testbed.Request{Verb: verb, Object: obj, Lenient: true})
}
