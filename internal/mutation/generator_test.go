package mutation

import (
	"reflect"
	"strings"
	"testing"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/fieldpath"
	"github.com/odhsim/odhsim/internal/schemas"
)

// widgetCRD has one of each constraint, and only CEL rules that a new object cannot break.
const widgetCRD = "testdata/widgets.yaml"

const seeds = 100

func TestABodyKeepsEveryConstraintAndHoldsItsFocus(t *testing.T) {
	kind := widgetKind(t)
	version := kind.Stored
	for seed := range int64(seeds) {
		g := generatorFor(kind, seed)
		g.Density = float64(seed%3) / 2
		focus := g.Focus(version, false)
		body := g.Body(version, false, focus)
		verdict := version.Admit(t.Context(), body, nil, false)
		if !verdict.Accepted() || body["status"] != nil {
			t.Errorf("seed %d: %v gave %v", seed, body, verdict)
		}
		found := false
		for _, place := range version.Places(body) {
			found = found || place.Node == focus
		}
		if !found {
			t.Errorf("seed %d: %v lacks %s", seed, body, focus.Path)
		}
	}
}

func TestAnInvalidValueBreaksOneConstraint(t *testing.T) {
	kind := widgetKind(t)
	version := kind.Stored
	g := generatorFor(kind, 1)
	g.Density = 1
	body := g.Valid(t.Context(), version, false)
	for _, place := range version.Places(body) {
		isMap := place.Node.AdditionalProperties != nil
		if isMap || place.Node.XPreserveUnknownFields || place.Node.XIntOrString {
			// These take more than one type or key, so not every candidate is wrong for them.
			continue
		}
		for _, wrong := range invalidValues(place) {
			verdict := version.Admit(t.Context(), schemas.Set(body, place.Path, wrong), nil, false)
			if verdict.Accepted() {
				t.Errorf("%s = %v was accepted", place.Path, wrong)
			}
			for _, problem := range verdict.Errors {
				// The server adds a note with no field when it skips the CEL rules.
				if strings.HasPrefix(problem.Field, "spec") && !strings.HasPrefix(problem.Field, fieldUnderSpec(place.Path)) {
					t.Errorf("%s = %v broke another field: %v", place.Path, wrong, problem)
				}
			}
		}
	}
}

func fieldUnderSpec(path fieldpath.Path) string { return path[:min(2, len(path))].String() }

func TestANearMissChangesACopy(t *testing.T) {
	kind := widgetKind(t)
	for seed := range int64(seeds) {
		g := generatorFor(kind, seed)
		body := g.Body(kind.Stored, false, nil)
		before := api.JSON(body)
		miss := g.NearMiss(kind.Stored, body)
		if api.JSON(body) != before || api.JSON(miss) == before {
			t.Errorf("seed %d: %s became %v, with the near miss %v", seed, before, body, miss)
		}
	}
}

func TestAnEditStaysOnItsSideOfTheStatus(t *testing.T) {
	kind := widgetKind(t)
	for seed := range int64(seeds) {
		g := generatorFor(kind, seed)
		body := g.Body(kind.Stored, false, nil)
		body["status"] = g.Valid(t.Context(), kind.Stored, true)["status"]
		if edited := g.Edit(kind.Stored, body, true); !reflect.DeepEqual(edited["spec"], body["spec"]) {
			t.Errorf("seed %d: an edit of the status changed the spec", seed)
		}
		if edited := g.Edit(kind.Stored, body, false); !reflect.DeepEqual(edited["status"], body["status"]) {
			t.Errorf("seed %d: an edit of the spec changed the status", seed)
		}
	}
}

func TestADetourUnsetsAFieldBetweenTwoValues(t *testing.T) {
	kind := widgetKind(t)
	version := kind.Stored
	g := generatorFor(kind, 1)
	path := fieldpath.Path{"spec", "code"}
	sequence := Updates(version, g.Detour(version, version.Root.At(path))...)
	var present []bool
	for _, write := range sequence {
		present = append(present, path.In(write.Body) != nil)
	}
	if !reflect.DeepEqual(present, []bool{true, false, true}) {
		t.Errorf("got %v", sequence)
	}
	if states := g.Detour(version, version.Root.At(fieldpath.Path{"spec", "ports", "0"})); states != nil {
		t.Errorf("an item of a list got %v", states)
	}
}

func TestTheDictionaryLearnsFromRulesAndDefaults(t *testing.T) {
	kind := widgetKind(t)
	words := NewDictionary([]*schemas.Kind{kind})
	note := kind.Stored.Root.At(fieldpath.Path{"spec", "note"})
	if !reflect.DeepEqual(words.texts[note], []string{"plain", "sealed"}) || !reflect.DeepEqual(words.numbers[note], []int64{5}) {
		t.Errorf("got %q and %v", words.texts[note], words.numbers[note])
	}
}
