// Package kinds describes the kinds that the platform's components bring, such as ServingRuntime, from fixtures/kinds.
// No cluster serves them: check validates them in process. A description is read only when it is asked for.
package kinds

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/blang/semver/v4"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/odhsim/odhsim/fixtures"
	"github.com/odhsim/odhsim/internal/release"
	"github.com/odhsim/odhsim/internal/schemas"
)

// A Description is the content of the file kinds/GROUP/KIND.yaml.
type Description struct {
	// Component is the key in a DataScienceCluster of the component that brings the kind, if one does.
	Component string `json:"component"`
	// Workload is set if an object is there to run something, and not to configure it.
	Workload bool `json:"workload"`
	// OwnReleases is set for the kind of another operator, whose version does not follow from the platform's.
	// The fields are then those of all its known versions together.
	OwnReleases   bool `json:"ownReleases"`
	ClusterScoped bool `json:"clusterScoped"`
	// Versions are in order of preference.
	Versions []version `json:"versions"`
	// Fields are by dotted path. In a path, * is any item of a list or a map, and $ is the whole object.
	Fields map[string]variants `json:"fields"`

	kind schema.GroupKind
	// compiled holds a *schemas.Kind for each release that has been asked for.
	compiled sync.Map
}

type version struct {
	Name string `json:"name"`
	span
}

// A span is some releases in a row. Either end may be left open.
type span struct {
	From   string `json:"from"`
	Before string `json:"before"`
}

func (s span) holds(r *release.Release) bool {
	started := s.From == "" || r.Version.GTE(parseRelease(s.From))
	ended := s.Before != "" && r.Version.GTE(parseRelease(s.Before))
	return started && !ended
}

func parseRelease(name string) semver.Version {
	parsed, err := semver.ParseTolerant(name)
	if err != nil {
		panic(fmt.Errorf("a description of a kind names the release %q: %w", name, err))
	}
	return parsed
}

// descriptions holds, for each kind, a function that reads its file once.
var descriptions = sync.OnceValue(func() map[schema.GroupKind]func() *Description {
	files, _ := fs.Glob(fixtures.Files, "kinds/*/*.yaml")
	all := map[schema.GroupKind]func() *Description{}
	for _, file := range files {
		kind := schema.GroupKind{Group: path.Base(path.Dir(file)), Kind: strings.TrimSuffix(path.Base(file), ".yaml")}
		all[kind] = sync.OnceValue(func() *Description { return read(file, kind) })
	}
	return all
})

// read panics, since the file is part of the binary.
func read(file string, kind schema.GroupKind) *Description {
	data, err := fixtures.Files.ReadFile(file)
	if err != nil {
		panic(err)
	}
	description := &Description{kind: kind}
	err = yaml.UnmarshalStrict(data, description)
	if err != nil {
		panic(fmt.Errorf("reading %s: %w", file, err))
	}
	return description
}

// All lists the kinds that are described, in order of name.
func All() []schema.GroupKind {
	var all []schema.GroupKind
	for kind := range descriptions() {
		all = append(all, kind)
	}
	slices.SortFunc(all, func(a, b schema.GroupKind) int { return strings.Compare(a.String(), b.String()) })
	return all
}

// Has reports whether a kind is described, and reads nothing.
func Has(kind schema.GroupKind) bool { return descriptions()[kind] != nil }

// Describe returns nil for a kind that is not described.
func Describe(kind schema.GroupKind) *Description {
	if !Has(kind) {
		return nil
	}
	return descriptions()[kind]()
}

// VersionsIn lists the versions that a release serves. There are none if it lacks the kind.
func (d *Description) VersionsIn(r *release.Release) []string {
	var names []string
	for _, version := range d.Versions {
		if version.holds(r) {
			names = append(names, version.Name)
		}
	}
	return names
}

// SchemaIn returns the kind as a release serves it, or nil if the release lacks it.
func (d *Description) SchemaIn(r *release.Release) *schemas.Kind {
	cached, found := d.compiled.Load(r.Name)
	if found {
		return cached.(*schemas.Kind)
	}
	if len(d.VersionsIn(r)) == 0 {
		return nil
	}
	kind, err := schemas.New(d.crdIn(r))
	if err != nil {
		panic(fmt.Errorf("compiling the %s of release %s: %w", d.kind, r.Name, err))
	}
	d.compiled.Store(r.Name, kind)
	return kind
}

func (d *Description) crdIn(r *release.Release) *apiextensionsv1.CustomResourceDefinition {
	crd := &apiextensionsv1.CustomResourceDefinition{}
	crd.Name = d.kind.String()
	crd.Spec.Group = d.kind.Group
	crd.Spec.Names.Kind = d.kind.Kind
	crd.Spec.Scope = apiextensionsv1.NamespaceScoped
	if d.ClusterScoped {
		crd.Spec.Scope = apiextensionsv1.ClusterScoped
	}
	for _, name := range d.VersionsIn(r) {
		crd.Spec.Versions = append(crd.Spec.Versions, apiextensionsv1.CustomResourceDefinitionVersion{
			Name:   name,
			Served: true,
			Schema: &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: d.assemble(r, name)},
		})
	}
	return crd
}
