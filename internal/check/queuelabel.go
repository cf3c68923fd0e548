package check

import (
	"cmp"
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/testbed"
)

// checkProfilesQueue warns of a Notebook that does not get the queue of its profile. That differs even between the builds of
// one release, so it is not certain. If nothing names the release, the Notebook is placed as all other releases would have it.
func (c *checker) checkProfilesQueue(ctx context.Context, e *entry, admitted *unstructured.Unstructured) {
	if c.Release.Has("notebook-queue-label") || !c.Release.Has("workbenches-webhooks") {
		return
	}
	annotations := admitted.GetAnnotations()
	isUnlabelledNotebook := kindOf(e.source) == api.Notebook.Kind.GroupKind() && admitted.GetLabels()[api.QueueLabel] == ""
	if !isUnlabelledNotebook || annotations[api.ProfileAnnotation] == "" || c.Target.Kind != testbed.Reference {
		return
	}
	namespace := cmp.Or(annotations[api.ProfileNamespaceAnnotation], admitted.GetNamespace())
	profile := c.Read(ctx, api.Object(c.choice.Release.Stored(profileKind), namespace, annotations[api.ProfileAnnotation]))
	if profile.Err != nil {
		return
	}
	queue := api.Text(profile.Object, "spec", "scheduling", "kueue", "localQueueName")
	if queue == "" {
		return
	}
	text := "on release %s it may not get its profile's queue %q: the workbenches operator sets that label only from its v1.0.0"
	switch {
	case !c.hasFleet():
	case c.choice.assumed:
		text += ". It is placed with the label, since nothing names the release"
		e.sent.SetLabels(labels.Merge(e.sent.GetLabels(), labels.Set{api.QueueLabel: queue}))
	default:
		text += ". It is placed without the label"
		e.mayBeQueued = true
	}
	e.warn("profile", profilePath, text, c.Release.Name, queue)
	e.suggest("Give the Notebook the label %s: %s, which holds on every release.", api.QueueLabel, queue)
}
