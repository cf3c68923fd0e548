package steps

import (
	"errors"
	"maps"
	"slices"
	"strconv"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/await"
	"github.com/odhsim/odhsim/internal/defects"
	"github.com/odhsim/odhsim/internal/fieldpath"
	"github.com/odhsim/odhsim/internal/schemas"
	"github.com/odhsim/odhsim/internal/testbed"
)

// Explain returns those of the Excuses that a step's failure is a symptom of. It is empty if any part of the failure is something else.
func (w *World) Explain(failure error) []defects.ID {
	if len(w.Excuses) == 0 {
		return nil
	}
	observed := defects.Failure{Seen: seenIn(failure, w.judgedKind), Written: w.written, LastWritten: w.lastWritten}
	return defects.Explain(observed, w.Excuses)
}

// seenIn says what a failure has shown of an object of a kind.
func seenIn(failure error, kind string) []defects.Fact {
	var broken *brokenInvariant
	if errors.As(failure, &broken) {
		return broken.facts
	}
	var facts []defects.Fact
	var unmet *mismatch
	switch {
	case errors.As(failure, &unmet):
		facts = slices.Clone(unmet.seen)
	case errors.Is(failure, await.ErrAbsent):
		facts = []defects.Fact{{Value: defects.Absent}}
	case errors.Is(failure, errAdmitted):
		facts = []defects.Fact{{Value: defects.Admitted}}
	default:
		facts = []defects.Fact{{Value: failure.Error()}}
	}
	for i := range facts {
		facts[i].Kind = kind
	}
	return facts
}

// differences returns a fact for each place at which have does not hold what want asks for.
func differences(path fieldpath.Path, have, want any) []defects.Fact {
	if api.Contains(have, want) {
		return nil
	}
	haveFields, haveObject := have.(fields)
	wantFields, wantObject := want.(fields)
	if !haveObject || !wantObject {
		return []defects.Fact{{Field: path.String(), Value: asText(have)}}
	}
	var facts []defects.Fact
	for _, key := range slices.Sorted(maps.Keys(wantFields)) {
		facts = append(facts, differences(path.Child(key), haveFields[key], wantFields[key])...)
	}
	return facts
}

// noteWrite remembers what a request writes, since a symptom counts only after the write that sets it off.
func (w *World) noteWrite(request testbed.Request) error {
	kind := request.Object.GroupVersionKind()
	facts := append(leaves(nil, request.Object.Object), defects.Fact{Value: string(request.Verb)})
	for i := range facts {
		facts[i].Kind = kind.Kind
		facts[i].Version = kind.Version
	}
	w.written = append(w.written, facts...)
	w.lastWritten = facts
	w.lastQuery = await.For(request.Object)
	w.responseKind = kind.Kind
	w.judgedKind = kind.Kind
	return checkFates(facts)
}

// leaves returns a fact for each value that has nothing inside it.
func leaves(path fieldpath.Path, value any) []defects.Fact {
	var facts []defects.Fact
	switch value := value.(type) {
	case fields:
		for _, key := range schemas.Keys(value) {
			facts = append(facts, leaves(path.Child(key), value[key])...)
		}
	case []any:
		for i, item := range value {
			facts = append(facts, leaves(path.Child(strconv.Itoa(i)), item)...)
		}
	}
	if facts == nil {
		return []defects.Fact{{Field: path.String(), Value: asText(value)}}
	}
	return facts
}
