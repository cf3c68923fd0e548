package check

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/fieldpath"
	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/schemas"
	"github.com/odhsim/odhsim/internal/testbed"
	"github.com/odhsim/odhsim/internal/workloads"
)

// imageSelection lets a Notebook leave its image to the notebook controller.
const imageSelection = "notebooks.opendatahub.io/last-image-selection"

// selectImage stands in for the notebook controller's webhook, which sets the image before the schema asks for one.
func selectImage(obj *unstructured.Unstructured) {
	selected := obj.GetAnnotations()[imageSelection]
	container, found := fieldpath.Path{"spec", "template", "spec", "containers", "0"}.In(obj.Object).(schemas.Fields)
	if selected == "" || !found {
		return
	}
	image, isText := container["image"].(string)
	if container["image"] == nil || isText && strings.TrimSpace(image) == "" {
		container["image"] = selected
	}
}

// furtherPods are the places where a workload describes pods besides its main one.
var furtherPods = []fieldpath.Path{
	{"spec", "transformer"},
	{"spec", "explainer"},
	{"spec", "predictor", "workerSpec"},
	{"spec", "worker"},
	{"spec", "prefill"},
}

// unplacedParts add to a workload's pods in ways that no stand-in follows.
var unplacedParts = []fieldpath.Path{{"spec", "router", "scheduler", "template"}, {"spec", "baseRefs"}}

func (c *checker) followWorkload(ctx context.Context, e *entry, workload *unstructured.Unstructured) error {
	c.noteInjected(ctx, e, workload)
	c.checkProfilesQueue(ctx, e, workload)
	trial := c.tryPod(ctx, workload)
	switch trial.answer {
	case admitted:
		c.awaitPlace(e)
	case refused:
		// What a profile injects differs from release to release.
		injected := e.sent.GetAnnotations()[api.ProfileAnnotation] != ""
		e.failUnless(c.choice.standsIn && injected, "invalid pod", specPath, "%v", trial.err)
	case undecided:
		e.skip("it is admitted, but its pod could not be tried: %v", trial.err)
	case unanswered:
		return trial.err
	}
	untried := unplacedParts
	if !c.hasFleet() {
		untried = slices.Concat(furtherPods, unplacedParts)
	}
	for _, path := range untried {
		if path.In(workload.Object) != nil {
			e.note(reports.TopicNotChecked, path, "%s fits the schema, but its pods are not tried or placed", path)
		}
	}
	return nil
}

var modelAddresses = []fieldpath.Path{{"spec", "predictor", "model", "storageUri"}, {"spec", "model", "uri"}}

// noteInjected says what a workload's profile has set.
func (c *checker) noteInjected(ctx context.Context, e *entry, workload *unstructured.Unstructured) {
	profile := e.sent.GetAnnotations()[api.ProfileAnnotation]
	if profile == "" {
		return
	}
	// The schema's own defaults are not the profile's doing.
	before := e.sent.DeepCopy()
	version := c.versionOf(ctx, e)
	if version != nil {
		defaulting.Default(before.Object, version.Root.Structural)
	}
	// A connection copies the model's address from a Secret, whose values are never shown.
	after := workload.DeepCopy()
	for _, address := range modelAddresses {
		removeField(before, address)
		removeField(after, address)
	}
	var injected []change
	for _, path := range []fieldpath.Path{specPath, {"metadata", "labels"}} {
		for _, ch := range changes(path, path.In(before.Object), path.In(after.Object)) {
			if ch.topic() != respelled {
				injected = append(injected, ch)
			}
		}
	}
	e.note("injected", profilePath, "profile %q sets %s", profile, cmp.Or(assignments(injected), "nothing"))
	e.lastRemark().Diff = yamlDiff(injected)
}

// tryProfile never fails a profile: a workload that the profile does break has its own finding.
func (c *checker) tryProfile(ctx context.Context, e *entry) error {
	const subject = "a workload that sets no resources"
	bare := workloads.Minimal(api.Notebook, e.sent.GetNamespace(), "odhsim-trial", e.sent.GetName())
	response := c.Do(ctx, testbed.Request{Verb: testbed.Create, Object: bare, DryRun: true})
	trial := podTrial{answer: classify(response.Err), err: response.Err}
	// The trial's own lack of a queue is no fault of the profile.
	if trial.answer == refused && kueueLabelDenial.MatchString(trial.err.Error()) {
		e.note(reports.TopicNotChecked, nil, "%s is not tried, since it would need a queue", subject)
		return nil
	}
	if trial.answer == refused {
		e.warn("profile", nil, "%s would be refused: %v", subject, trial.err)
		return nil
	}
	if trial.answer == admitted {
		trial = c.tryPod(ctx, response.Object)
	}
	switch trial.answer {
	case admitted:
	case refused:
		e.warn("profile", fieldpath.Path{"spec", "identifiers"}, "%s would be invalid: %v", subject, trial.err)
		e.suggest("Change the counts, or have each workload set its own requests and limits.")
	case undecided:
		e.skip("it is admitted, but %s could not be tried: %v", subject, trial.err)
	case unanswered:
		return trial.err
	}
	return nil
}
