package repository

import (
	"errors"
	"slices"
	"strings"

	"github.com/gobwas/glob"

	"github.com/odhsim/odhsim/internal/reports"
)

// A waiverConfig accepts each error and warning that meets all the conditions that it gives.
type waiverConfig struct {
	Reason  string `yaml:"reason"`
	Cluster string `yaml:"cluster"`
	Path    string `yaml:"path"`
	Object  string `yaml:"object"`
	Topic   string `yaml:"topic"`
	Field   string `yaml:"field"`
	Text    string `yaml:"text"`
	// Upgrade is no condition. It says that the finding is one that only an upgrade has, so a check cannot miss it.
	Upgrade bool `yaml:"upgrade"`
}

func (w waiverConfig) validate() error {
	if strings.TrimSpace(w.Reason) == "" {
		return errors.New("a waiver needs a reason")
	}
	if w == (waiverConfig{Reason: w.Reason, Cluster: w.Cluster, Upgrade: w.Upgrade}) {
		return errors.New("a waiver needs a path, an object, a topic, a field or a text, or else it would accept everything")
	}
	_, err := newPattern(".", w.Path)
	if err != nil {
		return err
	}
	_, err = glob.Compile(w.Object)
	return err
}

// matches relies on validate for its patterns. The folder is the one that the path starts from.
func (w waiverConfig) matches(finding reports.Finding, folder string) bool {
	path, _ := newPattern(folder, w.Path)
	return (w.Cluster == "" || w.Cluster == finding.Input) &&
		(w.Topic == "" || w.Topic == finding.Topic) &&
		(w.Field == "" || w.Field == finding.Field || strings.HasPrefix(finding.Field, w.Field+".") ||
			strings.HasPrefix(finding.Field, w.Field+"[")) &&
		strings.Contains(finding.Text, w.Text) &&
		(w.Object == "" || glob.MustCompile(w.Object).Match(finding.Object)) &&
		(w.Path == "" || path.matches(finding.File))
}

// Waive gives each finding that a waiver accepts its reason, and returns a warning for each waiver that has accepted nothing.
func (r *Repository) Waive(findings []reports.Finding) []reports.Remark {
	c := r.tree.config
	findings = slices.DeleteFunc(slices.Clone(findings), func(finding reports.Finding) bool { return finding.Level == reports.Note })
	var stale []reports.Remark
	for i, waiver := range c.Waivers {
		matched := false
		for _, finding := range findings {
			if waiver.matches(finding, c.folder) {
				finding.Waiver = waiver.Reason
				matched = true
			}
		}
		// A check of one folder cannot tell whether a waiver is needed for another.
		if matched || waiver.Upgrade || !r.tree.inScope(c.path(waiver.Path)) {
			continue
		}
		stale = append(stale, reports.Remark{
			Level: reports.Warning, Topic: topicWaiver, File: c.document.File, Line: c.document.Line(at(nil, "waivers", i)...),
			Text: "this waiver no longer matches anything: " + waiver.Reason, Fix: "Remove it",
		})
	}
	return stale
}
