package repository

import (
	"regexp"
	"strings"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/manifest"
)

// A doubt is why an object may not reach a cluster as odhsim has read it.
type doubt struct {
	reason string
	// blanksOnly is set if what is written will stay, and only what is missing or empty may yet be filled in.
	blanksOnly bool
}

var (
	doubtUnused    = doubt{reason: "nothing in the tree deploys this file"}
	doubtUnbuilt   = doubt{reason: "it was read without the rest of its overlay"}
	doubtPatch     = doubt{reason: "it looks like a patch, and not a whole object"}
	doubtPlugin    = doubt{reason: "a plugin that was not run may change it"}
	doubtTestData  = doubt{reason: "it is a test's data"}
	doubtNoValues  = doubt{reason: "the chart was rendered with its default values", blanksOnly: true}
	doubtNoSources = doubt{reason: "some of the chart's values could not be read"}
)

var (
	// blank matches a refusal of something that is missing or empty.
	blank = regexp.MustCompile(`Required value|is required|(Invalid|Unsupported) value: (""|"?null\b)|may not be empty|not found`)
	// placeholder matches what a script, a template or a reader is meant to replace.
	placeholder = regexp.MustCompile(`\$[{(]?[A-Za-z_]\w+[})]?|\{\{|<[A-Za-z][\w -]*>|__[A-Z_]+__|\b[A-Z]+(_[A-Z]+)+\b|` +
		`(?i:(patch|change|replace|set)[-_]?me|placeholder)`)
)

// Doubt says why a fault that the server has found in an object may not be one where the object is really deployed.
// It is empty if the fault is certain.
func (c Cluster) Doubt(obj manifest.Object, fault string) string {
	from := c.origins[obj.Unstructured]
	if from == nil {
		return ""
	}
	if from.doubt.reason != "" && (!from.doubt.blanksOnly || blank.MatchString(fault)) {
		return from.doubt.reason
	}
	if !from.searched {
		return ""
	}
	written := strings.NewReplacer(`\u003c`, "<", `\u003e`, ">").Replace(api.JSON(obj.Unstructured))
	for _, word := range placeholder.FindAllString(fault, -1) {
		if strings.Contains(written, word) {
			return word + " looks like a placeholder"
		}
	}
	return ""
}
