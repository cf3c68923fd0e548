package release

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/fieldpath"
)

// WriteChanges lists the releases in Markdown, each with how it differs from the one before. All of it is worked out from
// the descriptions.
func WriteChanges(w io.Writer) {
	fmt.Fprintln(w, "# Releases")
	var previous *Release
	for _, r := range All() {
		fmt.Fprintf(w, "\n## %s\n\n%s\n\n", r.Name, r.summary())
		if previous != nil {
			writeSchemaChanges(w, previous, r)
		}
		if r.Has(Reconciliation) {
			writeBehaviourChanges(w, r.previousComplete(), r)
		}
		if product := r.In(api.RHOAI.Name); product != r {
			fmt.Fprintf(w, "\nIts flavour %s is a later build, and differs from the above:\n\n", api.RHOAI.Name)
			writeSchemaChanges(w, r, product)
			writeBehaviourChanges(w, r, product)
		}
		previous = r
	}
	writeKMMChanges(w)
}

func (r *Release) summary() string {
	summary := "Operator " + r.Version.String() + "."
	if r == Baseline() {
		summary += " The default, except in `check`."
	}
	if r == Newest() {
		summary += " The default in `check`, if the input has no Subscription."
	}
	if !r.Has(Reconciliation) {
		summary += " Only its schemas, defaults and admission are modelled: odhsim makes no claim about readiness."
	}
	return summary
}

// previousComplete returns an empty release if there is none.
func (r *Release) previousComplete() *Release {
	for _, other := range slices.Backward(All()) {
		if other.Version.LT(r.Version) && other.Has(Reconciliation) {
			return other
		}
	}
	return &Release{}
}

func writeSchemaChanges(w io.Writer, before, after *Release) {
	for _, kind := range []string{api.DataScienceCluster.Kind, api.DSCInitialization.Kind, api.HardwareProfile.Kind} {
		old := before.specFields(kind)
		now := after.specFields(kind)
		writeList(w, "New in the "+kind, outermost(without(now, old)))
		writeList(w, "Gone from the "+kind, outermost(without(old, now)))
	}
}

func writeBehaviourChanges(w io.Writer, before, after *Release) {
	writeList(w, "New components", without(after.componentKinds(), before.componentKinds()))
	writeList(w, "Components that have gone", without(before.componentKinds(), after.componentKinds()))
	old := slices.Sorted(maps.Keys(before.Capabilities))
	now := slices.Sorted(maps.Keys(after.Capabilities))
	for _, capability := range without(now, old) {
		fmt.Fprintf(w, "- Gains `%s`: %s\n", capability, after.Capabilities[capability])
	}
	for _, capability := range without(old, now) {
		fmt.Fprintf(w, "- Loses `%s`: %s\n", capability, before.Capabilities[capability])
	}
	writeList(w, "Defects that have gone", without(before.Defects, after.Defects))
	writeList(w, "Defects", after.Defects)
}

func (r *Release) componentKinds() []string {
	var kinds []string
	for _, component := range r.Components {
		kinds = append(kinds, component.Kind)
	}
	return kinds
}

// specFields returns the path of every field of a kind's spec in its stored version, in order.
func (r *Release) specFields(kind string) []string {
	var paths []string
	var walk func(path fieldpath.Path, schema property)
	walk = func(path fieldpath.Path, schema property) {
		for name, field := range schema.Properties {
			paths = append(paths, path.Child(name).String())
			walk(path.Child(name), field)
		}
	}
	for _, crd := range r.platformCRDs() {
		for _, served := range crd.Spec.Versions {
			if crd.Spec.Names.Kind == kind && served.Storage {
				walk(nil, served.Schema.OpenAPIV3Schema.Properties["spec"])
			}
		}
	}
	slices.Sort(paths)
	return paths
}

// outermost leaves out each path that is below another.
func outermost(paths []string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		return slices.ContainsFunc(paths, func(other string) bool { return strings.HasPrefix(path, other+".") })
	})
}

func without[T comparable](all, others []T) []T {
	return slices.DeleteFunc(slices.Clone(all), func(item T) bool { return slices.Contains(others, item) })
}

func writeList[T ~string](w io.Writer, title string, items []T) {
	var words []string
	for _, item := range items {
		words = append(words, string(item))
	}
	if len(words) > 0 {
		fmt.Fprintf(w, "- %s: %s\n", title, strings.Join(words, ", "))
	}
}
