package faults

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/odhsim/odhsim/internal/fleet"
)

// An Entry is a fault that is in force.
type Entry struct {
	// Number is how odhsim fault undo knows it. It is 0 for a scenario's fault, which the scenario undoes.
	Number int       `json:"number"`
	Fault  string    `json:"fault"`
	Time   time.Time `json:"time"`

	change *fleet.Change
}

// A Journal applies faults to a fleet, and remembers how to undo each. Its caller must use it from one goroutine at a time.
type Journal struct {
	Fleet *fleet.Fleet

	entries    []Entry
	lastNumber int
}

// Apply makes a fault happen, wholly or not at all. A fault that changes nothing gets no entry.
func (j *Journal) Apply(ctx context.Context, fault Fault) error {
	cluster := Cluster{Nodes: j.Fleet, Client: j.Fleet.Client}
	change, err := j.Fleet.Track(ctx, func() error { return cluster.Apply(ctx, fault) })
	if err != nil || change.IsEmpty() {
		return err
	}
	j.lastNumber++
	entry := Entry{Number: j.lastNumber, Fault: fault.String(), Time: time.Now().Truncate(time.Second), change: change}
	j.entries = append(j.entries, entry)
	return nil
}

// Entries returns the faults in force, oldest first.
func (j *Journal) Entries() []Entry { return append([]Entry{}, j.entries...) }

// DropMended forgets the faults that have been put right in some other way than by Undo.
func (j *Journal) DropMended(ctx context.Context) error {
	var changes []*fleet.Change
	for _, entry := range j.entries {
		changes = append(changes, entry.change)
	}
	if err := j.Fleet.DropMended(ctx, changes); err != nil {
		return err
	}
	j.entries = slices.DeleteFunc(j.entries, func(entry Entry) bool { return entry.change.IsEmpty() })
	return nil
}

// Latest stands for the number of the latest fault.
const Latest = 0

// Undo takes back one fault.
func (j *Journal) Undo(ctx context.Context, number int) error {
	if len(j.entries) == 0 {
		return errors.New("no fault is in force")
	}
	i := len(j.entries) - 1
	if number != Latest {
		i = slices.IndexFunc(j.entries, func(entry Entry) bool { return entry.Number == number })
	}
	if i < 0 {
		return fmt.Errorf("fault %d is not in force: odhsim status lists those that are", number)
	}
	entry := j.entries[i]
	for _, later := range slices.Backward(j.entries[i+1:]) {
		if later.change.Overlaps(entry.change) {
			return fmt.Errorf("undo fault %d (%s) first, since it has changed the same thing again", later.Number, later.Fault)
		}
	}
	if err := j.Fleet.Undo(ctx, entry.change); err != nil {
		return fmt.Errorf("undoing %s: %w", entry.Fault, err)
	}
	j.entries = slices.Delete(j.entries, i, i+1)
	return nil
}

// UndoAll takes back every fault, the latest first.
func (j *Journal) UndoAll(ctx context.Context) error {
	for len(j.entries) > 0 {
		if err := j.Undo(ctx, Latest); err != nil {
			return err
		}
	}
	return nil
}
