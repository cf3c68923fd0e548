package defects

import (
	"io"
	"slices"
	"strings"
	"testing"
)

func TestAChoiceOfDefectsIsParsed(t *testing.T) {
	inSchema := string(OfKind(Schema)[0])
	for choice, want := range map[string][]ID{
		"":                  OfKind(Switched),
		"known":             OfKind(Switched),
		"none":              nil,
		" bug-1":            {"BUG-1"},
		"BUG-1," + inSchema: {"BUG-1"},
	} {
		got, err := Parse(choice)
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("%q: got %v, %v", choice, got, err)
		}
	}
	if _, err := Parse("BUG-1,BUG-0"); err == nil {
		t.Error("an unknown defect was accepted")
	}
}

func TestOnlyADefectThatIsOnIsRecorded(t *testing.T) {
	const id = V1WriteDropsComponents
	var log strings.Builder
	switches := NewSwitches(nil, &log)
	if switches.Hit(id, "off") || switches.Showed(id) {
		t.Error("a defect that is off showed")
	}
	if !switches.On(OfKind(Schema)[0]) {
		t.Error("a defect of the schemas was switched off")
	}
	switches.Set([]ID{id})
	for range 2 {
		if !switches.Hit(id, "on %s", "a") || !switches.Showed(id) {
			t.Error("a defect that is on did not show")
		}
	}
	hits := switches.TakeHits()
	if !slices.Equal(hits, []Hit{{ID: id, Detail: "on a"}}) || switches.Showed(id) {
		t.Errorf("got %v", hits)
	}
	if log.String() != "known defect "+string(id)+": on a\n" {
		t.Errorf("logged %q", log.String())
	}
}

func TestOldHitsAreDropped(t *testing.T) {
	switches := NewSwitches(OfKind(Switched), io.Discard)
	for i := range 2 * hitsKept {
		switches.Hit(V1WriteDropsComponents, "%d", i)
	}
	hits := switches.TakeHits()
	if len(hits) > hitsKept+1 || hits[len(hits)-1].Detail != "1999" {
		t.Errorf("got %d hits, ending in %v", len(hits), hits[len(hits)-1])
	}
}
