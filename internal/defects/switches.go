package defects

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
)

// Parse reads a choice of defects: "known" (or nothing), "none", or IDs separated by commas.
func Parse(choice string) ([]ID, error) {
	switch choice {
	case "", "known":
		return OfKind(Switched), nil
	case "none":
		return nil, nil
	}
	var ids []ID
	for word := range strings.SplitSeq(choice, ",") {
		id := ID(strings.ToUpper(strings.TrimSpace(word)))
		defect, found := Find(id)
		if !found {
			return nil, fmt.Errorf("unknown defect %q: choose known, none, or some of %v", word, OfKind(Switched))
		}
		if defect.Kind == Switched {
			ids = append(ids, id)
		}
	}
	return ids, nil
}

// A Hit is one occasion on which the reference showed a defect.
type Hit struct {
	ID     ID
	Detail string
}

// hitsKept bounds the memory of a cluster whose hits nobody collects.
const hitsKept = 1000

// Switches holds which defects are on, and records each time one shows.
type Switches struct {
	// Exists reports whether the release that is played has a defect at all. By default it has each.
	Exists func(ID) bool
	log    io.Writer

	mu   sync.Mutex
	on   []ID
	hits []Hit
}

// NewSwitches turns the given defects on, and reports hits to log.
func NewSwitches(on []ID, log io.Writer) *Switches {
	return &Switches{Exists: func(ID) bool { return true }, on: on, log: log}
}

// Set turns the given defects on and the other switched ones off.
func (s *Switches) Set(on []ID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.on = on
}

// On reports whether the reference has the defect.
func (s *Switches) On(id ID) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	defect, _ := Find(id)
	return s.Exists(id) && (defect.Kind != Switched || slices.Contains(s.on, id))
}

// Hit is called where a defect would change the answer. If the defect is on, it records that and returns true.
func (s *Switches) Hit(id ID, format string, args ...any) bool {
	if !s.On(id) {
		return false
	}
	hit := Hit{ID: id, Detail: fmt.Sprintf(format, args...)}
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.Contains(s.hits, hit) {
		oldestKept := max(0, len(s.hits)-hitsKept)
		s.hits = append(s.hits[oldestKept:], hit)
		_, _ = fmt.Fprintf(s.log, "known defect %s: %s\n", id, hit.Detail)
	}
	return true
}

// Showed reports whether a defect has a hit that has not been taken.
func (s *Switches) Showed(id ID) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.ContainsFunc(s.hits, func(hit Hit) bool { return hit.ID == id })
}

// TakeHits returns the hits since the last call.
func (s *Switches) TakeHits() []Hit {
	s.mu.Lock()
	defer s.mu.Unlock()
	hits := s.hits
	s.hits = nil
	return hits
}
