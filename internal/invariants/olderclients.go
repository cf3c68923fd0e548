package invariants

import (
	"context"
	"fmt"

	"github.com/odhsim/odhsim/internal/mutation"
	"github.com/odhsim/odhsim/internal/schemas"
	"github.com/odhsim/odhsim/internal/testbed"
)

// storeForOlderClients stores a sequence, and reports whether that has left an object that older clients can be tried on.
func (t *trial) storeForOlderClients(ctx context.Context, sequence mutation.Sequence) (bool, error) {
	for i, write := range sequence {
		if write.Status {
			// The controller's first pass would overwrite it.
			if err := t.WaitUntilIdle(ctx); err != nil {
				return false, fmt.Errorf("waiting to write the status: %w", err)
			}
			if !t.convertible(ctx, write, testbed.Patch) {
				return false, nil
			}
		}
		response, err := t.send(ctx, write, store)
		if err != nil {
			return false, err
		}
		if i == 0 && response.Refused() {
			return false, nil
		}
	}
	return true, nil
}

func olderClients(ctx context.Context, t *trial, sequence mutation.Sequence) error {
	stored, err := t.storeForOlderClients(ctx, sequence)
	if !stored {
		return err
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
	before := t.readStored(ctx).Object
	seen := t.read(ctx, version.GVK.Version).Object
	if before == nil || seen == nil {
		return nil
	}
	emptyWrite := mutation.Write{Verb: verb, Version: version.GVK.Version}
	if verb == testbed.Update {
		emptyWrite.Body = content(seen)
	}
	// Being refused loses nothing.
	if _, err := t.send(ctx, emptyWrite, store); err != nil {
		return err
	}
	if after := t.readStored(ctx).Object; after != nil {
		how := fmt.Sprintf("after a %s through %s that changed nothing", verb, emptyWrite.Version)
		t.compare(t.kind.Stored, version, content(before), after.Object, how)
	}
	return nil
}

// checkStatusSurvives uses dry runs, since a real write could make a controller change the status, as it may.
func (t *trial) checkStatusSurvives(ctx context.Context, version *schemas.Version) {
	emptyWrite := mutation.Write{Verb: testbed.Patch, Version: version.GVK.Version}
	for range statusRepeats {
		before := t.read(ctx, emptyWrite.Version)
		after, _ := t.send(ctx, emptyWrite, dryRun)
		if before.Err != nil || after.Err != nil {
			continue
		}
		if before.Object.GetResourceVersion() != after.Object.GetResourceVersion() {
			// A controller wrote in between, so a difference would not be the conversion's.
			continue
		}
		for _, place := range version.Places(fields{"status": before.Object.Object["status"]}) {
			got := place.Path.In(after.Object.Object)
			lost := (place.Leaf() || got == nil) && schemas.FateOf(place.Value, got) == schemas.Lost
			if lost && len(place.Path) > 1 && !isDeclaredLoss(t.Release, version, place.Path) {
				field := place.Node.Path[:2].String()
				t.noteViolation(field, field, "a patch through %s that changes nothing loses %s", emptyWrite.Version, describeLoss(place))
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
