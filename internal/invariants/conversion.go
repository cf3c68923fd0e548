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

// wordsInCause is how much of a message tells one fault from another.
const wordsInCause = 9

// valuesInMessage matches quoted texts and numbers.
var valuesInMessage = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|'[^']*'|\d+`)

// causeIn keeps the start of a message without the values in it, so that one fault has one cause whatever the input.
func causeIn(message string) string {
	words := strings.Fields(valuesInMessage.ReplaceAllString(message, ""))
	return strings.Join(words[:min(len(words), wordsInCause)], " ")
}

func versionsAgree(ctx context.Context, t *trial, sequence mutation.Sequence) error {
	body := sequence[0].Body
	var admitting, refusing []string
	var refusal error
	for _, version := range t.kind.Versions {
		_, unknownFields := version.Prune(body)
		if len(unknownFields) > 0 {
			continue
		}
		response, err := t.send(ctx, mutation.Creation(version, body)[0], dryRun)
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
		t.noteViolation(causeIn(refusal.Error()), "", "%s admits what %s refuses: %v", admitting[0], refusing[len(refusing)-1], refusal)
	} else if len(admitting) > 1 {
		t.noteVerdict()
	}
	return nil
}

// compare notes the fate of each value that was written through one version, and has been through another.
func (t *trial) compare(from, through *schemas.Version, written, read fields, how string) {
	t.noteVerdict()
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
		declared := isDeclaredLoss(t.Release, from, place.Path)
		if fate == schemas.Lost && !declared {
			change := fmt.Sprintf("%s went from %s to %s", place.Path, api.JSON(place.Value), api.JSON(got))
			t.noteViolation(field, field, "%s, %s%s", how, change, describeLostParent(place.Path, read))
		}
		// An empty value tells nothing of the field's fate, and neither does an object whose defaults were filled in.
		couldBeLost := schemas.FateOf(place.Value, nil) == schemas.Lost
		if from != through && couldBeLost {
			t.outcome.Conversions = append(t.outcome.Conversions, Conversion{Route: route, Field: field, Fate: fate, Declared: declared})
		}
	}
}

// describeLostParent names the object above a field that was lost as a whole. It is empty if only the field was lost.
func describeLostParent(path fieldpath.Path, read fields) string {
	for depth := 1; depth < len(path); depth++ {
		if path[:depth].In(read) == nil {
			return fmt.Sprintf(", as all of %s did", path[:depth])
		}
	}
	return ""
}

func roundTrip(ctx context.Context, t *trial, sequence mutation.Sequence) error {
	first, err := t.dryRunResult(ctx, sequence)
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
	if again.Err != nil {
		return err
	}
	if !reflect.DeepEqual(content(first), content(again.Object)) {
		t.noteViolation("unstable", "", "the same write through %s gave %s, and then %s",
			last.Version, api.JSON(content(first)), api.JSON(content(again.Object)))
	}
	return nil
}

func (t *trial) repeatStatusWrite(ctx context.Context, write mutation.Write, how string) error {
	for range statusRepeats {
		if len(t.outcome.Violations) > 0 {
			return nil
		}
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
			if !write.Status && !t.convertible(ctx, write, testbed.Create) {
				readable = false
				break
			}
		}
		return nil
	})
	return readable, err
}

// convertible sends a write as a dry run through each version, and reports whether no conversion failed.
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
	created, err := t.sendAll(ctx, sequence, store, nil)
	if !created {
		return err
	}
	for _, version := range t.kind.Versions {
		response := t.read(ctx, version.GVK.Version)
		if response.Refused() {
			cause := causeIn(response.Err.Error())
			t.noteViolation(cause, "", "it was admitted, and cannot be read through %s: %v", version.GVK.Version, response.Err)
		} else if response.Err != nil {
			return fmt.Errorf("reading the object through %s: %w", version.GVK.Version, response.Err)
		}
	}
	t.noteVerdict()
	return nil
}
