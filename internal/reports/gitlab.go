package reports

import (
	"cmp"
	"io"
)

// A codeQualityIssue is one entry of GitLab's code quality report.
type codeQualityIssue struct {
	Description string `json:"description"`
	CheckName   string `json:"check_name"`
	Fingerprint string `json:"fingerprint"`
	Severity    string `json:"severity"`
	Location    struct {
		Path  string `json:"path"`
		Lines struct {
			Begin int `json:"begin"`
		} `json:"lines"`
	} `json:"location"`
}

var codeQualitySeverities = map[Level]string{Error: "major", Warning: "minor"}

// WriteGitLab writes the errors and warnings that are not waived. A check that ended early is an entry too, since an empty
// list would say that all is well.
func (r *Result) WriteGitLab(w io.Writer) error {
	issues := []codeQualityIssue{}
	add := func(issue codeQualityIssue, path string, line int) {
		issue.Location.Path = cmp.Or(path, ".")
		issue.Location.Lines.Begin = max(line, 1)
		issues = append(issues, issue)
	}
	if r.Incomplete != "" {
		description := "The check ended early: " + r.Incomplete
		add(codeQualityIssue{Description: description, CheckName: "incomplete", Fingerprint: "incomplete", Severity: "blocker"}, "", 0)
	}
	for _, a := range r.allAnnotations() {
		issue := codeQualityIssue{
			Description: a.message(),
			CheckName:   a.rule(),
			Fingerprint: a.fingerprint,
			Severity:    codeQualitySeverities[a.Level],
		}
		if a.NeedsAction() {
			add(issue, a.path(), a.Line)
		}
	}
	return writeJSON(w, issues)
}
