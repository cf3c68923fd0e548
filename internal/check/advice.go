package check

import (
	"context"
	"fmt"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/fieldpath"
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
	advice := advise(c.schemaOf(ctx, e), e.source.GroupVersionKind(), path, c.choice.Release)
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
	return "release " + r.Name + " has no such field"
}

// nearestField returns the field of parent that key is a misspelling of, or "".
func nearestField(parent *schemas.Node, key string) string {
	if parent == nil || len(parent.Children) == 0 {
		return ""
	}
	nearest := slices.MinFunc(parent.Children, func(a, b *schemas.Node) int { return slips(key, a.Name()) - slips(key, b.Name()) })
	// One letter in four may be wrong, up to a point.
	allowed := min(max(1, len(key)/4), 10)
	if slips(key, nearest.Name()) > allowed {
		return ""
	}
	return nearest.Name()
}

// schemaOf returns nil if the CRD cannot be read, which only costs advice.
func (c *checker) schemaOf(ctx context.Context, e *entry) *schemas.Kind {
	kind, fetched := c.kinds[kindOf(e.source)]
	if fetched {
		return kind
	}
	mapping, err := c.Client.RESTMapper().RESTMapping(kindOf(e.source))
	if err != nil {
		return nil
	}
	crd := &apiextensionsv1.CustomResourceDefinition{}
	err = c.Client.Get(ctx, client.ObjectKey{Name: mapping.Resource.GroupResource().String()}, crd)
	if err == nil {
		kind, _ = schemas.New(openshift.EnforcedCRD(crd))
	}
	c.kinds[kindOf(e.source)] = kind
	return kind
}

// versionOf returns the schema of the version that an entry is written in, or nil.
func (c *checker) versionOf(ctx context.Context, e *entry) *schemas.Version {
	kind := c.schemaOf(ctx, e)
	if kind == nil {
		return nil
	}
	return kind.Version(e.source.GroupVersionKind().Version)
}
