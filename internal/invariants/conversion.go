package invariants

import (
	"context"
	"fmt"
	"reflect"
	"regexp"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/fieldpath"
	"github.com/odhsim/odhsim/internal/mutation"
	"github.com/odhsim/odhsim/internal/schemas"
	"github.com/odhsim/odhsim/internal/testbed"
	"github.com/odhsim/odhsim/internal/testbed/simulated"
)

// statusRepeats is how often a status is converted, so that a conversion that goes wrong at random shows.
const statusRepeats = 24

const wordsInGist = 9

var particulars = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|'[^']*'|\d+`)

// gist keeps the start of a message, without the values in it.
func gist(message string) string {
	words := strings.Fields(particulars.ReplaceAllString(message, ""))
	return strings.Join(words[:min(len(words), wordsInGist)], " ")
}

func versionsAgree(ctx context.Context, t *trial, sequence mutation.Sequence) error {
	var admitting, refusing []string
	var refusal error
	for _, version := range t.kind.Versions {
		if _, unknown := version.Prune(sequence[0].Body); len(unknown) > 0 {
			continue
		}
		response, err := t.send(ctx, mutation.Creation(version, sequence[0].Body)[0], dryRun)
		if err != nil {
			return err
		}
		if response.Err == nil {
			admitting = append(admitting, version.GVK.Version)
		} else {
			refusing = append(refusing, version.GVK.Version)
			refusal = response.Err
		}
	}
	if len(admitting) > 0 && len(refusing) > 0 {
		t.violate(gist(refusal.Error()), "", "%s admits what %s refuses: %v", admitting[0], refusing[len(refusing)-1], refusal)
	} else if len(admitting) > 1 {
		t.judged()
	}
	return nil
}

// compare notes the fate of each value that was written through one version, and has been through another.
func (t *trial) compare(from, through *schemas.Version, written, read fields, how string) {
	t.judged()
	route := fmt.Sprintf("%s to %s and back", from.GVK.Version, through.GVK.Version)
	for _, place := range from.Places(written) {
		if !place.Leaf() {
			continue
		}
		got := place.Path.In(read)
		field := place.Node.Path.String()
		fate := schemas.FateOf(place.Value, got)
		if fate == schemas.Kept && through.Root.At(place.Node.Path) == nil {
			fate = schemas.Renamed
		}
		declared := isDeclaredLoss(from, place.Path)
		if fate == schemas.Lost && !declared {
			t.violate(field, field, "%s, %s went from %s to %s%s", how, place.Path, api.JSON(place.Value), api.JSON(got), lostWith(place.Path, read))
		}
		// An empty value tells nothing of the field's fate, and neither does an object whose defaults were filled in.
		if from != through && schemas.FateOf(place.Value, nil) == schemas.Lost {
			t.outcome.Conversions = append(t.outcome.Conversions, Conversion{Route: route, Field: field, Fate: fate, Declared: declared})
		}
	}
}

// lostWith tells the loss of one field from that of a whole object above it. It is empty for the former.
func lostWith(path fieldpath.Path, read fields) string {
	for depth := 1; depth < len(path); depth++ {
		if path[:depth].In(read) == nil {
			return fmt.Sprintf(", as all of %s did", path[:depth])
		}
	}
	return ""
}

func roundTrip(ctx context.Context, t *trial, sequence mutation.Sequence) error {
	first, err := t.lastAnswer(ctx, sequence)
	if first == nil {
		return err
	}
	last := sequence[len(sequence)-1]
	version := t.kind.Version(last.Version)
	how := "written and read through " + last.Version
	t.compare(version, t.kind.Stored, last.Body, first.Object, how)
	if last.Status {
		return t.repeatStatusWrite(ctx, last, how)
	}
	again, err := t.send(ctx, last, dryRun)
	if again.Err == nil && !reflect.DeepEqual(content(first), content(again.Object)) {
		t.violate("unstable", "", "the same write through %s gave %s, and then %s",
			last.Version, api.JSON(content(first)), api.JSON(content(again.Object)))
	}
	return err
}

func (t *trial) repeatStatusWrite(ctx context.Context, write mutation.Write, how string) error {
	for i := 0; i < statusRepeats && len(t.outcome.Violations) == 0; i++ {
		again, err := t.send(ctx, write, dryRun)
		if again.Err != nil {
			return err
		}
		t.compare(t.kind.Version(write.Version), t.kind.Stored, write.Body, again.Object.Object, how)
	}
	return nil
}

// Readable reports whether every version can convert the parts of each write that it has a place for. What fails this
// would also stop an operator's cache, and with it every later check.
func Readable(ctx context.Context, cluster *simulated.Cluster, kind *schemas.Kind, sequence mutation.Sequence) (bool, error) {
	readable := true
	t := &trial{kind: kind, outcome: &Outcome{}}
	err := t.inSession(ctx, cluster, func(t *trial) error {
		for _, write := range sequence {
			readable = readable && (write.Status || t.convertible(ctx, write, testbed.Create))
		}
		return nil
	})
	return readable, err
}

func (t *trial) convertible(ctx context.Context, write mutation.Write, verb testbed.Verb) bool {
	for _, version := range t.kind.Versions {
		body, _ := version.Prune(write.Body)
		response, _ := t.send(ctx, mutation.Write{Verb: verb, Version: version.GVK.Version, Status: write.Status, Body: body}, dryRun)
		// A failed conversion is an internal error, or has no reason at all.
		if response.Err != nil && (apierrors.IsInternalError(response.Err) || apierrors.ReasonForError(response.Err) == "") {
			return false
		}
	}
	return true
}

func readsBack(ctx context.Context, t *trial, sequence mutation.Sequence) error {
	created, err := t.play(ctx, sequence, store, nil)
	if !created {
		return err
	}
	for _, version := range t.kind.Versions {
		response := t.read(ctx, version.GVK.Version)
		if response.Refused() {
			t.violate(gist(response.Err.Error()), "", "it was admitted, and cannot be read through %s: %v", version.GVK.Version, response.Err)
		} else if response.Err != nil {
			return response.Err
		}
	}
	t.judged()
	return nil
}

func olderClients(ctx context.Context, t *trial, sequence mutation.Sequence) error {
	for i, write := range sequence {
		if write.Status {
			// The controller's first pass would overwrite it.
			if err := t.WaitUntilIdle(ctx); err != nil {
				return err
			}
			if !t.convertible(ctx, write, testbed.Patch) {
				return nil
			}
		}
		response, err := t.send(ctx, write, store)
		if err != nil || i == 0 && response.Err != nil {
			return err
		}
	}
	for _, version := range t.kind.Versions {
		if version == t.kind.Stored {
			continue
		}
		if sequence[len(sequence)-1].Status {
			t.checkStatusSurvives(ctx, version)
		}
		for _, verb := range []testbed.Verb{testbed.Patch, testbed.Update} {
			if err := t.checkSpecSurvives(ctx, version, verb); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkSpecSurvives makes a write that changes nothing. An object that cannot be read is for reads-back to report.
func (t *trial) checkSpecSurvives(ctx context.Context, version *schemas.Version, verb testbed.Verb) error {
	before := t.stored(ctx).Object
	seen := t.read(ctx, version.GVK.Version).Object
	if before == nil || seen == nil {
		return nil
	}
	touch := mutation.Write{Verb: verb, Version: version.GVK.Version}
	if verb == testbed.Update {
		touch.Body = content(seen)
	}
	// Being refused loses nothing.
	if _, err := t.send(ctx, touch, store); err != nil {
		return err
	}
	if after := t.stored(ctx).Object; after != nil {
		how := fmt.Sprintf("after a %s through %s that changed nothing", verb, touch.Version)
		t.compare(t.kind.Stored, version, content(before), after.Object, how)
	}
	return nil
}

// checkStatusSurvives uses dry runs, since a real write could start a pass that changes the status by right.
func (t *trial) checkStatusSurvives(ctx context.Context, version *schemas.Version) {
	touch := mutation.Write{Verb: testbed.Patch, Version: version.GVK.Version}
	for range statusRepeats {
		before := t.read(ctx, touch.Version)
		after, _ := t.send(ctx, touch, dryRun)
		if before.Err != nil || after.Err != nil || before.Object.GetResourceVersion() != after.Object.GetResourceVersion() {
			continue
		}
		for _, place := range version.Places(fields{"status": before.Object.Object["status"]}) {
			got := place.Path.In(after.Object.Object)
			lost := (place.Leaf() || got == nil) && schemas.FateOf(place.Value, got) == schemas.Lost
			if lost && len(place.Path) > 1 && !isDeclaredLoss(version, place.Path) {
				field := place.Node.Path[:2].String()
				t.violate(field, field, "a patch through %s that changes nothing loses %s", touch.Version, describeLoss(place))
				return
			}
		}
	}
}

// describeLoss tells the loss of whole entries from that of a field in one, since they are different faults.
func describeLoss(place schemas.Place) string {
	if place.Leaf() {
		return "the value of " + place.Path.String()
	}
	return "all of " + place.Path.String()
}
