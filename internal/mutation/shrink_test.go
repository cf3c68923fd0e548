package mutation

import (
	"slices"
	"testing"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/fieldpath"
)

func TestShrinkingKeepsTheWriteAndTheItemThatShowTheFault(t *testing.T) {
	kind := widgetKind(t)
	sequence := Updates(kind.Stored,
		fields{"spec": fields{"size": 2}},
		fields{"spec": fields{"size": 3, "tags": []any{"a", "b", "bad", "c"}}},
		fields{"spec": fields{"size": 4}},
	)
	original := api.JSON(sequence)
	shows := func(s Sequence) bool {
		tags := func(w Write) []any {
			list, _ := fieldpath.Path{"spec", "tags"}.In(w.Body).([]any)
			return list
		}
		return slices.ContainsFunc(s, func(w Write) bool { return slices.Contains(tags(w), "bad") })
	}
	shrunk := Shrink(sequence, 100, shows)
	want := Updates(kind.Stored, fields{"spec": fields{}}, fields{"spec": fields{"tags": []any{"bad"}}})
	if api.JSON(shrunk) != api.JSON(want) {
		t.Errorf("got %v", shrunk)
	}
	if culprit := shrunk.Culprit(kind); culprit != "spec.tags[*]" {
		t.Errorf("got the culprit %s", culprit)
	}
	if api.JSON(sequence) != original {
		t.Errorf("the argument became %v", sequence)
	}
}

func TestShrinkingKeepsToItsBudget(t *testing.T) {
	kind := widgetKind(t)
	sequence := generatorFor(kind, 1).Chain(t.Context(), kind, 5)
	for budget := range 8 {
		calls := 0
		shrunk := Shrink(sequence, budget, func(Sequence) bool {
			calls++
			return false
		})
		if calls != budget || api.JSON(shrunk) != api.JSON(sequence) {
			t.Errorf("a budget of %d gave %d calls and %v", budget, calls, shrunk)
		}
	}
}
