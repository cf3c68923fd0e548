package mutation

import (
	"context"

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

// Valid returns a body, or a status, that the version accepts. If it finds none, it returns the last one that it tried.
func (g *Generator) Valid(ctx context.Context, version *schemas.Version, status bool) (body fields) {
	var old fields
	if status {
		// A status can only be written to an object that exists.
		old = fields{}
	}
	for range triesForValid {
		focus := g.Focus(version, status)
		body = g.Body(version, status, focus)
		if version.Admit(ctx, body, old, status).Accepted() {
			break
		}
	}
	return body
}

// Chain returns a creation and then edits that the schemas accept, each by a random verb through a random version.
func (g *Generator) Chain(ctx context.Context, kind *schemas.Kind, edits int) Sequence {
	version := pick(g, kind.Versions)
	state := g.Valid(ctx, version, false)
	sequence := Creation(version, state)
	history := []fields{state}
	for tries := 0; len(sequence) <= edits && tries < triesForValid*edits; tries++ {
		version = pick(g, kind.Versions)
		before, _ := version.Prune(state)
		next := g.Edit(version, before, false)
		if g.chance(0.15) {
			// Sometimes the edit goes back to an earlier state instead.
			next, _ = version.Prune(pick(g, history))
		}
		if !isAcceptedChange(ctx, version, before, next) {
			continue
		}
		verb := pick(g, []testbed.Verb{testbed.Update, testbed.Patch, testbed.Apply})
		write := Write{Verb: verb, Version: version.GVK.Version, Body: next}
		if verb == testbed.Patch {
			patch, err := mergePatch(before, next)
			if err != nil {
				continue
			}
			write.Body = patch
		}
		sequence = append(sequence, write)
		history = append(history, next)
		state = next
	}
	return sequence
}

// isAcceptedChange reports whether next differs from before, and the version accepts the update.
func isAcceptedChange(ctx context.Context, version *schemas.Version, before, next fields) bool {
	if api.JSON(next) == api.JSON(before) {
		return false
	}
	stored := version.Admit(ctx, before, nil, false).Object
	return version.Admit(ctx, next, stored, false).Accepted()
}

func mergePatch(before, after fields) (fields, error) {
	text, err := jsonpatch.CreateMergePatch([]byte(api.JSON(before)), []byte(api.JSON(after)))
	if err != nil {
		return nil, err
	}
	var patch fields
	err = json.Unmarshal(text, &patch)
	return patch, err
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
