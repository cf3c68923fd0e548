package reports

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
)

// An annotation is an error or a warning as a code host shows it: once, however many clusters share its file.
type annotation struct {
	Finding
	// fingerprint stays the same while the fault does, even if its lines move or its message is reworded.
	fingerprint string
}

// path is relative to the repository's root, as far as that is known.
func (r Remark) path() string { return cmp.Or(r.PathInRepository, filepath.ToSlash(r.File)) }

// message has all that a reader needs, since a code host shows nothing else.
func (f Finding) message() string {
	text := f.Text
	if f.Object != "" {
		text = f.Object + ": " + text
	}
	if f.Fix != "" {
		text += "\nFix: " + f.Fix
	}
	return text
}

// rule names the finding's topic as an identifier.
func (r Remark) rule() string { return strings.ReplaceAll(r.Topic, " ", "-") }

// placeInName is what tells an object from an earlier one of the same name. It holds a line number.
var placeInName = regexp.MustCompile(` \(.*:\d+\)$`)

// allAnnotations adds the failures of the other commands, which have no remarks, so that an empty list means that all is well.
func (r *Result) allAnnotations() []annotation {
	findings := r.Findings()
	for _, c := range r.Cases {
		if c.Wrong() && len(c.Remarks) == 0 {
			remark := &Remark{Level: Error, Topic: string(c.Outcome), File: c.File, Line: c.Line, Text: c.Message}
			findings = append(findings, Finding{Remark: remark, Input: c.Suite, Object: c.Title()})
		}
	}
	return annotationsOf(findings)
}

func annotationsOf(findings []Finding) []annotation {
	var all []annotation
	seen := map[string]bool{}
	occurrences := map[string]int{}
	for _, finding := range findings {
		object := placeInName.ReplaceAllString(finding.Object, "")
		identity := fmt.Sprintf("%q", []string{finding.path(), object, finding.Topic, finding.Field})
		wording := fmt.Sprintf("%s %d %q %s %q", identity, finding.Line, finding.Text, finding.Level, finding.Waiver)
		if finding.Level == Note || seen[wording] {
			continue
		}
		seen[wording] = true
		occurrences[identity]++
		digest := sha256.Sum256(fmt.Appendf(nil, "%s %d", identity, occurrences[identity]))
		all = append(all, annotation{Finding: finding, fingerprint: fmt.Sprintf("%x", digest[:16])})
	}
	return all
}

// omissions says in a line each what was not checked.
func (r *Result) omissions() []string {
	var lines []string
	for _, cluster := range r.Clusters() {
		for _, omission := range cluster.Omitted {
			lines = append(lines, fmt.Sprintf("%s: %s: %s", cluster.Name, TopicNotChecked, omission))
		}
	}
	return lines
}
