package check

import (
	"context"
	"fmt"
	"slices"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/fieldpath"
	"github.com/odhsim/odhsim/internal/kinds"
	"github.com/odhsim/odhsim/internal/openshift"
	"github.com/odhsim/odhsim/internal/release"
	"github.com/odhsim/odhsim/internal/schemas"
)

// otherName returns a component's key in the other version, or "".
func otherName(r *release.Release, key string) string {
	for old, current := range r.Conversion.Renames {
		if key == current {
			return old
		}
	}
	return r.Conversion.Renames[key]
}

func (c *checker) isRenamed(key string) bool { return otherName(c.choice.Release, key) != "" }

// withAdvice adds to a message what to write in place of a field, if there is anything to say.
func (c *checker) withAdvice(ctx context.Context, e *entry, path fieldpath.Path, message string) string {
	advice := advise(c.schemaOf(ctx, e), e.sent.GroupVersionKind(), path, c.choice.Release)
	if advice == "" {
		return message
	}
	return message + ": " + advice
}

// advise says what to write in place of a field that a version does not have. The kind may be nil.
func advise(kind *schemas.Kind, written schema.GroupVersionKind, path fieldpath.Path, r *release.Release) string {
	past := history(r, keepsField(written.GroupKind(), path))
	if past != "" {
		return past
	}
	if kind == nil {
		return ""
	}
	version := kind.Version(written.Version)
	if version == nil || version.Root.At(path) != nil {
		return ""
	}
	elsewhere := otherKMMsField(written.Kind, path)
	if elsewhere != "" {
		return elsewhere
	}
	key := path[len(path)-1]
	parent := version.Root.At(path[:len(path)-1])
	renamed := otherName(r, key)
	if parent != nil && renamed != "" && parent.Child(renamed) != nil {
		return fmt.Sprintf("in %s it is named %s", written.Version, renamed)
	}
	for _, other := range kind.Versions {
		if other.Root.At(path) != nil {
			return "only " + other.GVK.Version + " has it"
		}
	}
	nearest := nearestField(parent, key)
	if nearest != "" {
		return "did you mean " + nearest + "?"
	}
	if !judgedKind(written.GroupKind()) {
		return "its CRD has no such field"
	}
	description := kinds.Describe(written.GroupKind())
	if description != nil && description.OwnReleases {
		return "no version that odhsim knows has it"
	}
	return "release " + r.Name + " has no such field"
}

// nearestField returns the field of parent that key is a misspelling of, or "".
func nearestField(parent *schemas.Node, key string) string {
	if parent == nil || len(parent.Children) == 0 {
		return ""
	}
	distance := func(field *schemas.Node) int {
		if isSwapped(key, field.Name()) {
			return 1
		}
		return slips(key, field.Name())
	}
	nearest := slices.MinFunc(parent.Children, func(a, b *schemas.Node) int { return distance(a) - distance(b) })
	// One letter in four may be wrong, up to a point.
	allowed := min(max(1, len(key)/4), 10)
	if distance(nearest) > allowed {
		return ""
	}
	return nearest.Name()
}

// isSwapped reports whether two names differ only by the order of two neighbouring letters.
func isSwapped(a, b string) bool {
	for i := 0; len(a) == len(b) && i+1 < len(a); i++ {
		if a[i] != b[i] {
			return a[i] == b[i+1] && a[i+1] == b[i] && a[i+2:] == b[i+2:]
		}
	}
	return false
}

// schemaOf returns nil if the CRD cannot be read, which only costs advice.
func (c *checker) schemaOf(ctx context.Context, e *entry) *schemas.Kind {
	if e.local != nil {
		return e.local.Kind
	}
	return c.servedSchema(ctx, kindOf(e.source))
}

func (c *checker) servedSchema(ctx context.Context, groupKind schema.GroupKind) *schemas.Kind {
	kind, fetched := c.kinds[groupKind]
	if fetched {
		return kind
	}
	mapping, err := c.Client.RESTMapper().RESTMapping(groupKind)
	if err != nil {
		return nil
	}
	crd := &apiextensionsv1.CustomResourceDefinition{}
	err = c.Client.Get(ctx, client.ObjectKey{Name: mapping.Resource.GroupResource().String()}, crd)
	if err == nil {
		kind = compileOnce(crd)
	}
	c.kinds[groupKind] = kind
	return kind
}

// compiledCRDs spares each input on one control plane from compiling the same CRDs, of which a workload's has thousands of fields.
var compiledCRDs sync.Map

func compileOnce(crd *apiextensionsv1.CustomResourceDefinition) *schemas.Kind {
	key := fmt.Sprint(crd.UID, " ", crd.Generation)
	cached, found := compiledCRDs.Load(key)
	if found {
		return cached.(*schemas.Kind)
	}
	kind, _ := schemas.New(openshift.EnforcedCRD(crd))
	compiledCRDs.Store(key, kind)
	return kind
}

// versionOf returns the schema of the version that an entry is written in, or nil.
func (c *checker) versionOf(ctx context.Context, e *entry) *schemas.Version {
	kind := c.schemaOf(ctx, e)
	if kind == nil {
		return nil
	}
	return kind.Version(e.sent.GroupVersionKind().Version)
}
