package mutation

import (
	"context"
	"slices"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/fieldpath"
	"github.com/odhsim/odhsim/internal/schemas"
	"github.com/odhsim/odhsim/internal/testbed"
)

// A Write is one request about one object.
type Write struct {
	// Verb is create, update, patch or apply. An update puts Body in place of the stored spec.
	Verb    testbed.Verb `json:"verb"`
	Version string       `json:"version"`
	Status  bool         `json:"status,omitempty"`
	Body    fields       `json:"body"`
}

// A Sequence is writes to one object. The first creates it.
type Sequence []Write

// Creation returns the sequence that only creates body.
func Creation(version *schemas.Version, body fields) Sequence {
	return Sequence{{Verb: testbed.Create, Version: version.GVK.Version, Body: body}}
}

// Updates returns the sequence that creates the first state, and replaces it with each of the others.
func Updates(version *schemas.Version, states ...fields) Sequence {
	sequence := Creation(version, states[0])
	for _, state := range states[1:] {
		sequence = append(sequence, Write{Verb: testbed.Update, Version: version.GVK.Version, Body: state})
	}
	return sequence
}

const triesForValid = 30

// Valid returns a body, or a status, that the version accepts; failing that, the last one tried.
func (g *Generator) Valid(ctx context.Context, version *schemas.Version, status bool) (body fields) {
	var old fields
	if status {
		old = fields{}
	}
	for range triesForValid {
		if body = g.Body(version, status, g.Focus(version, status)); version.Admit(ctx, body, old, status).Accepted() {
			break
		}
	}
	return body
}

// Chain returns a creation and then edits that the schemas accept, each by a random verb through a random version.
func (g *Generator) Chain(ctx context.Context, kind *schemas.Kind, edits int) Sequence {
	version := pick(g, kind.Versions)
	state := g.Valid(ctx, version, false)
	sequence, earlier := Creation(version, state), []fields{state}
	for tries := 0; len(sequence) <= edits && tries < triesForValid*edits; tries++ {
		version = pick(g, kind.Versions)
		before, _ := version.Prune(state)
		next := g.Edit(version, before, false)
		if g.chance(0.15) {
			next, _ = version.Prune(pick(g, earlier))
		}
		if api.JSON(next) == api.JSON(before) || !version.Admit(ctx, next, version.Admit(ctx, before, nil, false).Object, false).Accepted() {
			continue
		}
		write := Write{Verb: pick(g, []testbed.Verb{testbed.Update, testbed.Patch, testbed.Apply}), Version: version.GVK.Version, Body: next}
		if write.Verb == testbed.Patch {
			patch, err := jsonpatch.CreateMergePatch([]byte(api.JSON(before)), []byte(api.JSON(next)))
			if write.Body = nil; err != nil || json.Unmarshal(patch, &write.Body) != nil {
				continue
			}
		}
		sequence, state, earlier = append(sequence, write), next, append(earlier, next)
	}
	return sequence
}

// Shrink returns the smallest sequence that it finds to still show a fault, asking shows at most budget times.
func Shrink(sequence Sequence, budget int, shows func(Sequence) bool) Sequence {
	try := func(smaller Sequence) bool {
		if budget--; budget < 0 || !shows(smaller) {
			return false
		}
		sequence = smaller
		return true
	}
	for i := len(sequence) - 1; i > 0; i-- {
		try(slices.Delete(slices.Clone(sequence), i, i+1))
	}
	for i := range sequence {
		// Going by halves takes a large object down in few tries.
		var drop func(parent fieldpath.Path, keys []string)
		drop = func(parent fieldpath.Path, keys []string) {
			smaller := slices.Clone(sequence)
			for _, key := range slices.Backward(keys) {
				smaller[i].Body = schemas.Set(smaller[i].Body, parent.Child(key), nil)
			}
			switch {
			case len(keys) == 0 || len(parent) > 0 && try(smaller):
			case len(keys) > 1:
				drop(parent, keys[len(keys)/2:])
				drop(parent, keys[:len(keys)/2])
			default:
				drop(parent.Child(keys[0]), schemas.Keys(parent.Child(keys[0]).In(sequence[i].Body)))
			}
		}
		drop(nil, schemas.Keys(sequence[i].Body))
	}
	return sequence
}

// Culprit returns the deepest field that a sequence sets, which after shrinking is what the fault is about.
func (s Sequence) Culprit(kind *schemas.Kind) string {
	deepest := fieldpath.Path{"spec"}
	for _, write := range s {
		for _, place := range kind.Version(write.Version).Places(write.Body) {
			if len(place.Path) >= len(deepest) {
				deepest = place.Node.Path
			}
		}
	}
	return deepest.String()
}
