package release

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/odhsim/odhsim/internal/fieldpath"
)

// A Trait is anything that some releases have, such as a field, a version or a webhook.
type Trait func(*Release) bool

// Arrival returns the first later release that has a trait, or nil.
func (r *Release) Arrival(has Trait) *Release {
	return firstToName(func(other *Release) bool { return other.Version.GT(r.Version) && has(other) })
}

// Departure returns the release in which a trait that this one lacks was removed, or nil if no earlier one has it.
func (r *Release) Departure(has Trait) *Release {
	for _, last := range slices.Backward(All()) {
		if last.Version.LT(r.Version) && has(last) {
			return firstToName(func(other *Release) bool { return other.Version.GT(last.Version) && other.Version.LTE(r.Version) })
		}
	}
	return nil
}

// firstToName prefers a general release to the early build before it, since that is what people run.
func firstToName(matches Trait) *Release {
	var early *Release
	for _, r := range All() {
		if matches(r) && r.General() {
			return r
		}
		if matches(r) && early == nil {
			early = r
		}
	}
	return early
}

// Field returns the schema of a field of one of the platform's kinds, which must not be changed, or nil.
func (r *Release) Field(kind schema.GroupVersionKind, path fieldpath.Path) *property {
	return FieldBelow(r.Schema(kind), path)
}

// FieldBelow returns the schema at a path below another, or nil.
func FieldBelow(field *property, path fieldpath.Path) *property {
	for _, key := range path {
		if field == nil {
			return nil
		}
		field = childOf(field, key)
	}
	return field
}

func childOf(parent *property, key string) *property {
	if parent.Items != nil {
		return parent.Items.Schema
	}
	if parent.AdditionalProperties != nil {
		return parent.AdditionalProperties.Schema
	}
	child, exists := parent.Properties[key]
	if !exists {
		return nil
	}
	return &child
}

// Keeps reports whether some version of one of the platform's kinds has a field, and conversion does not drop it.
func (r *Release) Keeps(kind schema.GroupKind, path fieldpath.Path) bool {
	for _, crd := range r.platformCRDs() {
		if crd.Spec.Group != kind.Group || crd.Spec.Names.Kind != kind.Kind {
			continue
		}
		for _, served := range crd.Spec.Versions {
			version := kind.WithVersion(served.Name)
			if r.Field(version, path) != nil && !r.Conversion.loses(version, path) {
				return true
			}
		}
	}
	return false
}

func (c Conversion) loses(kind schema.GroupVersionKind, path fieldpath.Path) bool {
	return slices.ContainsFunc(c.Losses[kind.Kind+"/"+kind.Version], func(loss Loss) bool {
		return loss.Keys == nil && strings.HasPrefix(path.String()+".", loss.Path+".")
	})
}
