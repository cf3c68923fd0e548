package defects

import (
	"regexp"
	"slices"
)

// A Fact is one value at one place in an object: something that was written, or something that was seen to be wrong.
type Fact struct {
	Kind string
	// Version is the API version of a write.
	Version string
	// Invariant is set if the fact is that an invariant was broken. Value is then the message.
	Invariant string
	// Field is empty for a fact about the whole object. For a write, Value is then its verb.
	Field string
	Value string
}

// The values of facts about a whole object.
const (
	Absent   = "absent"
	Admitted = "admitted"
)

// A Failure is what went wrong, and what led up to it.
type Failure struct {
	// Seen holds a fact for each field that was not as expected.
	Seen []Fact
	// Written holds the facts of every write that came before, and LastWritten those of the last one.
	Written     []Fact
	LastWritten []Fact
}

// A pattern is a Fact whose parts are regular expressions for the whole text. An empty part matches anything,
// except that an empty Invariant matches only a fact that is about no invariant.
type pattern Fact

// A symptom is one way in which a defect shows.
type symptom struct {
	// after must match one of the writes, and answering the last one. Either may be left out.
	after, answering pattern
	shows            pattern
}

// Explain returns those of the candidates that account for a failure. It is empty unless each thing that was
// seen is a symptom of one of them, so that a known defect never hides a new one.
func Explain(failure Failure, candidates []ID) []ID {
	var explaining []ID
	for _, seen := range failure.Seen {
		index := slices.IndexFunc(candidates, func(id ID) bool { return id.hasSymptom(seen, failure) })
		if index < 0 {
			return nil
		}
		if !slices.Contains(explaining, candidates[index]) {
			explaining = append(explaining, candidates[index])
		}
	}
	return explaining
}

// Identify returns the defect that a broken invariant is a symptom of, or "".
func Identify(seen Fact) ID {
	for _, defect := range Table {
		if defect.ID.hasSymptom(seen, Failure{}) {
			return defect.ID
		}
	}
	return ""
}

func (id ID) hasSymptom(seen Fact, failure Failure) bool {
	return slices.ContainsFunc(symptoms[id], func(s symptom) bool {
		return s.shows.matches(seen) && s.after.matchesOneOf(failure.Written) && s.answering.matchesOneOf(failure.LastWritten)
	})
}

func (p pattern) matchesOneOf(facts []Fact) bool {
	return p == pattern{} || slices.ContainsFunc(facts, p.matches)
}

func (p pattern) matches(fact Fact) bool {
	if p.Invariant == "" && fact.Invariant != "" {
		return false
	}
	return matchesWhole(p.Kind, fact.Kind) &&
		matchesWhole(p.Version, fact.Version) &&
		matchesWhole(p.Invariant, fact.Invariant) &&
		matchesWhole(p.Field, fact.Field) &&
		matchesWhole(p.Value, fact.Value)
}

func matchesWhole(expression, text string) bool {
	return expression == "" || regexp.MustCompile(`(?s)^(?:`+expression+`)$`).MatchString(text)
}
