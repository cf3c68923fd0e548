package job

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/suite"
)

// A Shard is the part of the work that a job does. Its zero value is the whole. It is the value of a flag.
type Shard struct{ part *reports.Shard }

func (s *Shard) Type() string { return "I/N" }

func (s *Shard) String() string {
	if s.part == nil {
		return ""
	}
	return fmt.Sprint(s.part.Index, "/", s.part.Count)
}

// Set takes N/N for 0/N, so that both an Indexed Job's numbers and a CI matrix's cover all the work.
func (s *Shard) Set(text string) error {
	first, second, _ := strings.Cut(text, "/")
	index, badIndex := strconv.Atoi(first)
	count, badCount := strconv.Atoi(second)
	if badIndex != nil || badCount != nil || count < 1 || index < 0 || index > count {
		return errors.New("a shard is I/N, such as 0/3, with I from 0 to N")
	}
	s.part = &reports.Shard{Index: index % count, Count: count}
	return nil
}

func (s *Shard) position() (index, count int) {
	if s.part == nil {
		return 0, 1
	}
	return s.part.Index, s.part.Count
}

// notePlan records what the whole of the work is, so that parts of different wholes are not merged.
func (s *Shard) notePlan(work ...any) {
	if s.part != nil {
		text, _ := json.Marshal(work)
		s.part.Plan = fmt.Sprintf("%x", sha256.Sum256(text))
	}
}

// shareOf returns this shard's checks. Dealing them out in turn spreads the slow features.
func (s *Shard) shareOf(all []suite.Check) []suite.Check {
	index, count := s.position()
	var share []suite.Check
	var plan []any
	for i, check := range all {
		plan = append(plan, check.Title(), check.Tags, check.Steps)
		if i%count == index {
			share = append(share, check)
		}
	}
	s.notePlan(plan...)
	return share
}
