package mutation

import (
	"slices"

	"github.com/odhsim/odhsim/internal/fieldpath"
	"github.com/odhsim/odhsim/internal/schemas"
)

// Shrink returns the smallest sequence that it finds to still show a fault. It calls shows at most budget times.
func Shrink(sequence Sequence, budget int, shows func(Sequence) bool) Sequence {
	s := shrinker{smallest: sequence, triesLeft: budget, shows: shows}
	s.dropWrites()
	for i := range s.smallest {
		s.dropFields(i, nil, schemas.Keys(s.smallest[i].Body))
	}
	return s.smallest
}

type shrinker struct {
	smallest  Sequence
	triesLeft int
	shows     func(Sequence) bool
}

// try keeps candidate if it still shows the fault, and reports whether it does.
func (s *shrinker) try(candidate Sequence) bool {
	if s.triesLeft <= 0 {
		return false
	}
	s.triesLeft--
	if !s.shows(candidate) {
		return false
	}
	s.smallest = candidate
	return true
}

// dropWrites tries to do without each write but the first, which creates the object.
func (s *shrinker) dropWrites() {
	for i := len(s.smallest) - 1; i > 0; i-- {
		s.try(slices.Delete(slices.Clone(s.smallest), i, i+1))
	}
}

// dropFields tries to do without the given keys of one place in one write. If they cannot all go, it tries each half of
// them, and in the end what is inside a single key. Halving takes a large object down in few tries.
func (s *shrinker) dropFields(write int, parent fieldpath.Path, keys []string) {
	if len(keys) == 0 {
		return
	}
	// Top-level fields, such as spec, always stay.
	if len(parent) > 0 && s.try(s.without(write, parent, keys)) {
		return
	}
	if len(keys) > 1 {
		// The later half goes first, so that the indexes of a list's earlier half stay right.
		half := len(keys) / 2
		s.dropFields(write, parent, keys[half:])
		s.dropFields(write, parent, keys[:half])
		return
	}
	child := parent.Child(keys[0])
	content := child.In(s.smallest[write].Body)
	s.dropFields(write, child, schemas.Keys(content))
}

func (s *shrinker) without(write int, parent fieldpath.Path, keys []string) Sequence {
	smaller := slices.Clone(s.smallest)
	for _, key := range slices.Backward(keys) {
		smaller[write].Body = schemas.Set(smaller[write].Body, parent.Child(key), nil)
	}
	return smaller
}
