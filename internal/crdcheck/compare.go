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
	c.changes = append(c.changes, Change{c.version, path.String(), fmt.Sprintf(format, args...), breaking})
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
		if version, found := theirs[ours.Name]; !found || version.Schema == nil {
			c.note(nil, true, "version removed")
		} else {
			c.compareSchemas(nil, ours.Schema.OpenAPIV3Schema, version.Schema.OpenAPIV3Schema)
		}
		delete(theirs, ours.Name)
	}
	for _, c.version = range slices.Sorted(maps.Keys(theirs)) {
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
	if before, after := api.JSON(old.Default), api.JSON(now.Default); before != after {
		c.note(path, true, "default changed from %s to %s", before, after)
	}
	c.compareEnums(path, old.Enum, now.Enum)
	c.compareSets(path, "required field", old.Required, now.Required, false)
	c.compareSets(path, "rule", rules(old), rules(now), false)
	c.compareLimits(path, old, now)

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
	if before, after := inner(old), inner(now); before != nil && after != nil {
		c.compareSchemas(path.Child("*"), before, after)
	} else if (before != nil || keepsUnknown(old)) && !keepsUnknown(now) {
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

func inner(s *schema) *schema {
	if s.Items != nil {
		return s.Items.Schema
	} else if s.AdditionalProperties != nil {
		return s.AdditionalProperties.Schema
	}
	return nil
}

// rules ignores white space, which means nothing in CEL.
func rules(s *schema) []string {
	var all []string
	for _, rule := range s.XValidations {
		all = append(all, strings.Join(strings.Fields(rule.Rule), " "))
	}
	return all
}

// compareSets notes what was removed and added. Either removal is what breaks, or addition is.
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

// compareLimit takes the direction in which a limit gets tighter.
func compareLimit[N int64 | float64](c *comparison, path fieldpath.Path, name string, old, now *N, tighter N) {
	if api.JSON(old) != api.JSON(now) {
		c.note(path, now != nil && (old == nil || (*now-*old)*tighter > 0), "%s changed from %s to %s", name, api.JSON(old), api.JSON(now))
	}
}
