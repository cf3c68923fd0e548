// Package crdcheck compares the CRDs that a target serves with the published ones.
package crdcheck

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/fieldpath"
)

type schema = apiextensionsv1.JSONSchemaProps

// A Change is one difference. It is breaking if an object or a client that worked before can now fail or mean something else.
type Change struct {
	Version  string
	Field    string
	What     string
	Breaking bool
}

func (c Change) String() string {
	verdict := "compatible"
	if c.Breaking {
		verdict = "breaking"
	}
	return fmt.Sprintf("%s: %s: %s", verdict, strings.TrimSpace(c.Version+" "+c.Field), c.What)
}

type comparison struct {
	version string
	changes []Change
}

func (c *comparison) note(path fieldpath.Path, breaking bool, format string, args ...any) {
	change := Change{Version: c.version, Field: path.String(), What: fmt.Sprintf(format, args...), Breaking: breaking}
	c.changes = append(c.changes, change)
}

// Compare lists how served differs from published.
func Compare(published, served *apiextensionsv1.CustomResourceDefinition) []Change {
	c := &comparison{}
	if published.Spec.Scope != served.Spec.Scope {
		c.note(nil, true, "scope changed from %s to %s", published.Spec.Scope, served.Spec.Scope)
	}
	c.compareSets(nil, "short name", published.Spec.Names.ShortNames, served.Spec.Names.ShortNames, true)
	theirs := map[string]apiextensionsv1.CustomResourceDefinitionVersion{}
	for _, version := range served.Spec.Versions {
		if version.Served {
			theirs[version.Name] = version
		}
	}
	for _, ours := range published.Spec.Versions {
		c.version = ours.Name
		version, found := theirs[ours.Name]
		if !found || version.Schema == nil {
			c.note(nil, true, "version removed")
		} else {
			c.compareSchemas(nil, ours.Schema.OpenAPIV3Schema, version.Schema.OpenAPIV3Schema)
		}
		delete(theirs, ours.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(theirs)) {
		c.version = name
		c.note(nil, false, "version added")
	}
	return c.changes
}

func (c *comparison) compareSchemas(path fieldpath.Path, old, now *schema) {
	if old.Type != now.Type || old.XIntOrString != now.XIntOrString {
		widened := now.XIntOrString && (old.Type == "string" || old.Type == "integer")
		c.note(path, !widened, "type changed from %s to %s", typeName(old), typeName(now))
		return
	}
	oldDefault := api.JSON(old.Default)
	newDefault := api.JSON(now.Default)
	if oldDefault != newDefault {
		c.note(path, true, "default changed from %s to %s", oldDefault, newDefault)
	}
	c.compareEnums(path, old.Enum, now.Enum)
	c.compareSets(path, "required field", old.Required, now.Required, false)
	c.compareSets(path, "rule", rules(old), rules(now), false)
	c.compareLimits(path, old, now)
	c.compareProperties(path, old, now)
	c.compareElements(path, old, now)
}

func (c *comparison) compareProperties(path fieldpath.Path, old, now *schema) {
	for _, name := range slices.Sorted(maps.Keys(old.Properties)) {
		if property, kept := now.Properties[name]; kept {
			c.compareSchemas(path.Child(name), new(old.Properties[name]), &property)
		} else {
			c.note(path.Child(name), !keepsUnknown(now), "field removed")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(now.Properties)) {
		if _, known := old.Properties[name]; !known {
			c.note(path.Child(name), false, "field added")
		}
	}
}

func (c *comparison) compareElements(path fieldpath.Path, old, now *schema) {
	oldElement := elementSchema(old)
	newElement := elementSchema(now)
	if oldElement != nil && newElement != nil {
		c.compareSchemas(path.Child("*"), oldElement, newElement)
		return
	}
	keptContent := oldElement != nil || keepsUnknown(old)
	if keptContent && !keepsUnknown(now) {
		c.note(path, true, "its content is no longer kept")
	}
}

func keepsUnknown(s *schema) bool {
	return s.XPreserveUnknownFields != nil && *s.XPreserveUnknownFields
}

func typeName(s *schema) string {
	if s.XIntOrString {
		return "int-or-string"
	}
	return s.Type
}

// elementSchema returns the schema of a list's items or a map's values, or nil.
func elementSchema(s *schema) *schema {
	if s.Items != nil {
		return s.Items.Schema
	}
	if s.AdditionalProperties != nil {
		return s.AdditionalProperties.Schema
	}
	return nil
}

// rules returns the CEL rules of a schema with their white space evened out, so that a new layout is no change.
func rules(s *schema) []string {
	var all []string
	for _, rule := range s.XValidations {
		all = append(all, strings.Join(strings.Fields(rule.Rule), " "))
	}
	return all
}

// compareSets notes what was removed and added. If removalBreaks is false, it is an addition that breaks.
func (c *comparison) compareSets(path fieldpath.Path, noun string, old, now []string, removalBreaks bool) {
	for _, item := range old {
		if !slices.Contains(now, item) {
			c.note(path, removalBreaks, "%s removed: %s", noun, item)
		}
	}
	for _, item := range now {
		if !slices.Contains(old, item) {
			c.note(path, !removalBreaks, "%s added: %s", noun, item)
		}
	}
}

func (c *comparison) compareEnums(path fieldpath.Path, old, now []apiextensionsv1.JSON) {
	values := func(enum []apiextensionsv1.JSON) (all []string) {
		for _, value := range enum {
			all = append(all, string(value.Raw))
		}
		return all
	}
	if (len(old) == 0) != (len(now) == 0) {
		c.note(path, len(now) > 0, "enum changed from %v to %v", values(old), values(now))
		return
	}
	c.compareSets(path, "enum value", values(old), values(now), true)
}

func (c *comparison) compareLimits(path fieldpath.Path, old, now *schema) {
	if old.Pattern != now.Pattern {
		c.note(path, now.Pattern != "", "pattern changed from %q to %q", old.Pattern, now.Pattern)
	}
	compareLimit(c, path, "minimum", old.Minimum, now.Minimum, 1)
	compareLimit(c, path, "maximum", old.Maximum, now.Maximum, -1)
	compareLimit(c, path, "minLength", old.MinLength, now.MinLength, 1)
	compareLimit(c, path, "maxLength", old.MaxLength, now.MaxLength, -1)
	compareLimit(c, path, "minItems", old.MinItems, now.MinItems, 1)
	compareLimit(c, path, "maxItems", old.MaxItems, now.MaxItems, -1)
}

// compareLimit notes a changed limit, which breaks if it is new or tighter. tighter is 1 for a minimum and -1 for a maximum.
func compareLimit[N int64 | float64](c *comparison, path fieldpath.Path, name string, old, now *N, tighter N) {
	before := api.JSON(old)
	after := api.JSON(now)
	if before == after {
		return
	}
	added := old == nil
	tightened := old != nil && now != nil && (*now-*old)*tighter > 0
	c.note(path, added || tightened, "%s changed from %s to %s", name, before, after)
}
