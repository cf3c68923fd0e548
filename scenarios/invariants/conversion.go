package invariants

import (
	"context"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"sigs.k8s.io/yaml"

	"github.com/odhsim/odhsim/fixtures"
	"github.com/odhsim/odhsim/scenarios/fieldpath"
	"github.com/odhsim/odhsim/scenarios/mutation"
	"github.com/odhsim/odhsim/scenarios/schemas"
	"github.com/odhsim/odhsim/sim"
	"github.com/odhsim/odhsim/sim/api"
)

// repeats is how often a conversion is tried, so that one that goes wrong at random shows.
const repeats = 8

var declaredLosses = sync.OnceValue(func() (losses map[string][]string) {
	data, err := fixtures.Files.ReadFile("conversion-losses.yaml")
	utilruntime.Must(err)
	utilruntime.Must(yaml.Unmarshal(data, &losses))
	return losses
})

func declaredLost(version *schemas.Version, path fieldpath.Path) bool {
	return slices.ContainsFunc(declaredLosses()[version.GVK.Kind+"/"+version.GVK.Version], func(declared string) bool {
		return strings.HasPrefix(strings.Join(path, ".")+".", declared+".")
	})
}

var particulars = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|'[^']*'|\d+`)

// gist keeps the start of a message, without the values in it.
func gist(message string) string {
	words := strings.Fields(particulars.ReplaceAllString(message, ""))
	return strings.Join(words[:min(len(words), 9)], " ")
}

func versionsAgree(ctx context.Context, t *trial, sequence mutation.Sequence) error {
	verdicts := map[bool]string{}
	var refusal error
	for _, version := range t.kind.Versions {
		if _, unknown := version.Prune(sequence[0].Body); len(unknown) > 0 {
			continue
		}
		response, err := t.send(ctx, mutation.Creation(version, sequence[0].Body)[0], true)
		if verdicts[response.Err == nil] = version.GVK.Version; err != nil {
			return err
		} else if response.Err != nil {
			refusal = response.Err
		}
	}
	if len(verdicts) > 1 {
		t.violate(gist(refusal.Error()), "", "%s admits what %s refuses: %v", verdicts[true], verdicts[false], refusal)
	}
	return nil
}

// compare notes the fate of each value that was written through one version, and has been through another.
func (t *trial) compare(from, through *schemas.Version, written, read fields, how string) {
	route := fmt.Sprintf("%s to %s and back", from.GVK.Version, through.GVK.Version)
	for _, place := range from.Places(written) {
		if !place.Leaf() {
			continue
		}
		got, field := place.Path.In(read), place.Node.Path.String()
		fate := schemas.FateOf(place.Value, got)
		if fate == schemas.Kept && through.Root.At(place.Node.Path) == nil {
			fate = schemas.Renamed
		}
		declared := declaredLost(from, place.Node.Path)
		if fate == schemas.Lost && !declared {
			t.violate(field, field, "%s, %s went from %s to %s", how, place.Path, api.JSON(place.Value), api.JSON(got))
		}
		// An empty value tells nothing of the field's fate, and neither does an object whose defaults were filled in.
		if from != through && schemas.FateOf(place.Value, nil) == schemas.Lost {
			t.outcome.Conversions = append(t.outcome.Conversions, Conversion{route, field, fate, declared})
		}
	}
}

func roundTrip(ctx context.Context, t *trial, sequence mutation.Sequence) error {
	last := sequence[len(sequence)-1]
	version := t.kind.Version(last.Version)
	var answers []sim.Response
	_, err := t.play(ctx, sequence, true, func(_ mutation.Write, response sim.Response) error {
		answers = append(answers, response)
		return nil
	})
	if err != nil || len(answers) < len(sequence) || answers[len(answers)-1].Err != nil {
		return err
	}
	first := answers[len(answers)-1].Object
	t.compare(version, t.kind.Stored, last.Body, first.Object, "written and read through "+last.Version)
	if !last.Status {
		again, err := t.send(ctx, last, true)
		if again.Err == nil && !reflect.DeepEqual(content(first), content(again.Object)) {
			t.violate("unstable", "", "the same write through %s gave %s, and then %s", last.Version, api.JSON(content(first)), api.JSON(content(again.Object)))
		}
		return err
	}
	return nil
}

// Readable reports whether every version can convert the parts of each write that it has a place for. What fails this
// would also stop an operator's cache, and with it every later check.
func Readable(ctx context.Context, cluster *sim.Cluster, kind *schemas.Kind, sequence mutation.Sequence) (readable bool, err error) {
	err = (&trial{kind: kind, outcome: &Outcome{}}).on(ctx, cluster, func(t *trial) error {
		readable = !slices.ContainsFunc(sequence, func(write mutation.Write) bool { return !write.Status && !t.convertible(ctx, write, sim.Create) })
		return nil
	})
	return readable, err
}

func (t *trial) convertible(ctx context.Context, write mutation.Write, verb sim.Verb) bool {
	return !slices.ContainsFunc(t.kind.Versions, func(version *schemas.Version) bool {
		body, _ := version.Prune(write.Body)
		response, _ := t.send(ctx, mutation.Write{Verb: verb, Version: version.GVK.Version, Status: write.Status, Body: body}, true)
		return apierrors.IsInternalError(response.Err) || apierrors.ReasonForError(response.Err) == "" && response.Err != nil
	})
}

func readsBack(ctx context.Context, t *trial, sequence mutation.Sequence) error {
	if exists, err := t.play(ctx, sequence, false, nil); !exists {
		return err
	}
	for _, version := range t.kind.Versions {
		if response := t.read(ctx, version.GVK.Version); response.Refused() {
			t.violate(gist(response.Err.Error()), "", "it was admitted, and cannot be read through %s: %v", version.GVK.Version, response.Err)
		} else if response.Err != nil {
			return response.Err
		}
	}
	return nil
}

func olderClients(ctx context.Context, t *trial, sequence mutation.Sequence) error {
	for i, write := range sequence {
		if write.Status {
			// The controller's first pass would overwrite it.
			if err := t.Settle(ctx); err != nil || !t.convertible(ctx, write, sim.Patch) {
				return err
			}
		}
		if response, err := t.send(ctx, write, false); err != nil || i == 0 && response.Err != nil {
			return err
		}
	}
	for _, version := range t.kind.Versions {
		if version == t.kind.Stored {
			continue
		}
		touch := mutation.Write{Verb: sim.Patch, Version: version.GVK.Version}
		if sequence[len(sequence)-1].Status {
			t.statusSurvives(ctx, version, touch)
		}
		for _, touch.Verb = range []sim.Verb{sim.Patch, sim.Update} {
			before, seen := t.stored(ctx), t.read(ctx, touch.Version)
			if before.Err != nil || seen.Err != nil {
				return nil //nolint:nilerr // That is for reads-back to report.
			}
			if touch.Verb == sim.Update {
				touch.Body = content(seen.Object)
			}
			// Being refused loses nothing.
			if _, err := t.send(ctx, touch, false); err != nil {
				return err
			}
			if after := t.stored(ctx); after.Err == nil {
				t.compare(t.kind.Stored, version, content(before.Object), after.Object.Object, fmt.Sprintf("after a %s through %s that changed nothing", touch.Verb, touch.Version))
			}
		}
	}
	return nil
}

// statusSurvives uses dry runs, since a real write could start a pass that changes the status by right.
func (t *trial) statusSurvives(ctx context.Context, version *schemas.Version, touch mutation.Write) {
	for range repeats {
		before := t.read(ctx, touch.Version)
		after, _ := t.send(ctx, touch, true)
		if before.Err != nil || after.Err != nil || before.Object.GetResourceVersion() != after.Object.GetResourceVersion() {
			continue
		}
		for _, place := range version.Places(fields{"status": before.Object.Object["status"]}) {
			if got := place.Path.In(after.Object.Object); (place.Leaf() || got == nil) && schemas.FateOf(place.Value, got) == schemas.Lost {
				field := place.Node.Path[:min(2, len(place.Node.Path))].String()
				t.violate(field, field, "a patch through %s that changes nothing loses %s", touch.Version, place.Path)
				return
			}
		}
	}
}
