package check

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/fieldpath"
	"github.com/odhsim/odhsim/internal/schemas"
)

const (
	kueueGroup = "kueue.x-k8s.io"
	maasGroup  = "maas.opendatahub.io"
)

var (
	localQueue     = schema.GroupKind{Group: kueueGroup, Kind: "LocalQueue"}
	clusterQueue   = schema.GroupKind{Group: kueueGroup, Kind: "ClusterQueue"}
	resourceFlavor = schema.GroupKind{Group: kueueGroup, Kind: "ResourceFlavor"}
	modelRef       = schema.GroupKind{Group: maasGroup, Kind: "MaaSModelRef"}

	runtimePath = fieldpath.Path{"spec", "predictor", "model", "runtime"}
	queuePath   = fieldpath.Path{"metadata", "labels", api.QueueLabel}
)

// A reference is a field that names another object, which no webhook looks for.
type reference struct {
	// from is empty for a field that any workload can have.
	from schema.GroupKind
	path fieldpath.Path
	// to are the kinds that would do. Messages name the first.
	to []schema.GroupKind
	// beside is set if the object must be in the namespace of the one that names it.
	beside bool
}

var references = []reference{
	{path: queuePath, to: []schema.GroupKind{localQueue}, beside: true},
	{
		from: api.InferenceService.Kind.GroupKind(), path: runtimePath, beside: true,
		to: []schema.GroupKind{servingRuntime, {Group: servingRuntime.Group, Kind: "ClusterServingRuntime"}},
	},
	{from: localQueue, path: fieldpath.Path{"spec", "clusterQueue"}, to: []schema.GroupKind{clusterQueue}},
	{
		from: clusterQueue, to: []schema.GroupKind{resourceFlavor},
		path: fieldpath.Path{"spec", "resourceGroups", schemas.Any, "flavors", schemas.Any, "name"},
	},
	{
		from: modelRef, path: fieldpath.Path{"spec", "modelRef", "name"}, beside: true,
		to: []schema.GroupKind{
			api.LLMInferenceService.Kind.GroupKind(),
			{Group: maasGroup, Kind: "ExternalModel"},
			{Group: "inference.opendatahub.io", Kind: "ExternalModel"},
		},
	},
	{
		from: schema.GroupKind{Group: maasGroup, Kind: "MaaSSubscription"}, to: []schema.GroupKind{modelRef},
		path: fieldpath.Path{"spec", "modelRefs", schemas.Any, "name"},
	},
	{
		from: schema.GroupKind{Group: maasGroup, Kind: "MaaSAuthPolicy"}, to: []schema.GroupKind{modelRef},
		path: fieldpath.Path{"spec", "modelRefs", schemas.Any, "name"},
	},
}

// checkReferences looks in the tree for what an admitted object names. An existing cluster may hold anything.
func (c *checker) checkReferences(e *entry, admitted *unstructured.Unstructured) {
	if c.dryRunsOnly {
		return
	}
	_, runs := componentOf(kindOf(e.source))
	for _, ref := range references {
		if ref.from != kindOf(e.source) && (!ref.from.Empty() || !runs) {
			continue
		}
		for _, path := range expand(nil, ref.path, admitted.Object) {
			name, _ := path.In(admitted.Object).(string)
			if name != "" {
				c.checkReference(e, ref, path, name)
			}
		}
	}
}

// expand returns the paths in a value that a pattern stands for.
func expand(start, pattern fieldpath.Path, value any) []fieldpath.Path {
	star := slices.Index(pattern, schemas.Any)
	if star < 0 {
		return []fieldpath.Path{slices.Concat(start, pattern)}
	}
	list := slices.Concat(start, pattern[:star])
	var paths []fieldpath.Path
	for _, key := range schemas.Keys(list.In(value)) {
		paths = append(paths, expand(list.Child(key), pattern[star+1:], value)...)
	}
	return paths
}

func (c *checker) checkReference(e *entry, ref reference, path fieldpath.Path, name string) {
	namespace := anyNamespace
	if ref.beside {
		namespace = e.source.GetNamespace()
	}
	mayExist := func(kind schema.GroupKind) bool {
		return c.tree.mayHold(kind, namespace, name) || c.operatorMakes(kind, name)
	}
	if slices.ContainsFunc(ref.to, mayExist) {
		return
	}
	for _, kind := range ref.to {
		if c.tree.deletes(kind, namespace, name) {
			c.failDeleted(e, path, kind.Kind, name)
			return
		}
	}
	e.warn(topicMissing, path, "the %s %q is not in the input%s", ref.to[0].Kind, name, inNamespace(namespace))
}

func inNamespace(namespace string) string {
	if namespace == anyNamespace {
		return ""
	}
	return ", in namespace " + namespace
}

// operatorMakes reports whether an object is one of the default queues and flavors that come with the Kueue component.
func (c *checker) operatorMakes(kind schema.GroupKind, name string) bool {
	for _, dsc := range c.tree.anywhere(api.DataScienceCluster.GroupKind()) {
		asked, _, _ := unstructured.NestedBool(dsc.Object, "spec", "components", "kueue", "autoCreateQueues")
		if !isOn(stateIn(dsc, "kueue")) || c.choice.Release.Has("optional-queues") && !asked {
			continue
		}
		queueName := func(field string) string {
			return cmp.Or(api.Text(dsc.Unstructured, "spec", "components", "kueue", field), "default")
		}
		names := map[schema.GroupKind][]string{
			localQueue:     {queueName("defaultLocalQueueName")},
			clusterQueue:   {queueName("defaultClusterQueueName")},
			resourceFlavor: {"default-flavor", "nvidia-gpu-flavor", "amd-gpu-flavor"},
		}
		if slices.Contains(names[kind], name) {
			return true
		}
	}
	return false
}
