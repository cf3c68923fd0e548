package check

import (
	"context"
	"fmt"
	"regexp"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/fieldpath"
	"github.com/odhsim/odhsim/internal/openshift"
	"github.com/odhsim/odhsim/internal/schemas"
)

var (
	// removedIn3 matches the fields of the 2.x releases that have no successor.
	removedIn3 = regexp.MustCompile(`^spec\.(serviceMesh|devFlags\.(logmode|manifestsUri)|` +
		`components\.(codeflare|modelmeshserving|\w+\.devFlags|kserve\.(serving|defaultDeploymentMode)))(\.|$)`)
	// renamed gives a component's key in the other version.
	renamed = map[string]string{"datasciencepipelines": "aipipelines", "aipipelines": "datasciencepipelines"}
)

func isRenamed(key string) bool { return renamed[key] != "" }

// withAdvice adds to a message what to write in place of a field, if there is anything to say.
func (c *checker) withAdvice(ctx context.Context, e *entry, path fieldpath.Path, message string) string {
	advice := advise(c.schemaOf(ctx, e), e.source.GroupVersionKind().Version, path, c.PlatformRelease)
	if advice == "" {
		return message
	}
	return message + ": " + advice
}

// advise says what to write in place of a field that a version does not have. The kind may be nil.
func advise(kind *schemas.Kind, versionName string, path fieldpath.Path, release string) string {
	if removedIn3.MatchString(path.String()) {
		return "removed in 3.x"
	}
	if kind == nil {
		return ""
	}
	version := kind.Version(versionName)
	if version == nil || version.Root.At(path) != nil {
		return ""
	}
	key := path[len(path)-1]
	parent := version.Root.At(path[:len(path)-1])
	if parent != nil && isRenamed(key) && parent.Child(renamed[key]) != nil {
		return fmt.Sprintf("in %s it is named %s", versionName, renamed[key])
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
	return "release " + release + " has no such field"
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
