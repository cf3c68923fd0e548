package check

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/scenarios/fieldpath"
	"github.com/odhsim/odhsim/scenarios/schemas"
	"github.com/odhsim/odhsim/sim/api"
	"github.com/odhsim/odhsim/sim/defects"
)

var (
	unknownField = regexp.MustCompile(`unknown field "([^"]+)"`)
	placeholder  = regexp.MustCompile(`\{\{|\$\{\w+`)
	// removedIn3 matches the fields of the 2.x releases that have no successor.
	removedIn3 = regexp.MustCompile(`^spec\.(serviceMesh|devFlags\.(logmode|manifestsUri)|components\.(codeflare|modelmeshserving|\w+\.devFlags|kserve\.(serving|defaultDeploymentMode)))(\.|$)`)
	// renamed gives a component's key in the other version.
	renamed = map[string]string{"datasciencepipelines": "aipipelines", "aipipelines": "datasciencepipelines"}
)

func (c *checker) explainRefusal(ctx context.Context, e *entry, refusal error) {
	e.Verdict = "refused"
	var at fieldpath.Path
	unknown := unknownField.FindAllStringSubmatch(refusal.Error(), -1)
	if status := apierrors.APIStatus(nil); len(unknown) > 0 {
		at, _ = fieldpath.Parse(unknown[0][1])
	} else if errors.As(refusal, &status) && status.Status().Details != nil && len(status.Status().Details.Causes) > 0 {
		at, _ = fieldpath.Parse(status.Status().Details.Causes[0].Field)
	}
	e.fail("refused", at, "%v", refusal)
	for _, match := range unknown {
		if path, err := fieldpath.Parse(match[1]); err == nil {
			e.fail("unknown field", path, "%s%s", path, c.advice(ctx, e, path))
		}
	}
	if placeholder.MatchString(refusal.Error()) {
		e.note("template", at, "this looks like an unrendered template: render it first")
	}
	if kindOf(e.source) == api.DSCInitialization.GroupKind() && strings.Contains(refusal.Error(), "no such key") {
		e.noteDefect(defects.UnguardedRules, "a rule could not be evaluated")
	}
}

// schemaOf returns nil if the CRD cannot be read, which only costs advice.
func (c *checker) schemaOf(ctx context.Context, e *entry) *schemas.Kind {
	kind, fetched := c.kinds[kindOf(e.source)]
	if mapping, err := c.Client.RESTMapper().RESTMapping(kindOf(e.source)); !fetched && err == nil {
		if crd := new(apiextensionsv1.CustomResourceDefinition); c.Client.Get(ctx, client.ObjectKey{Name: mapping.Resource.GroupResource().String()}, crd) == nil {
			kind, _ = schemas.New(crd)
		}
		c.kinds[kindOf(e.source)] = kind
	}
	return kind
}

// advice says what to write in place of a field that the object's version does not keep. It starts with a separator, or is empty.
func (c *checker) advice(ctx context.Context, e *entry, path fieldpath.Path) string {
	if removedIn3.MatchString(path.String()) {
		return ": removed in 3.x"
	}
	kind, name := c.schemaOf(ctx, e), e.source.GroupVersionKind().Version
	if kind == nil || kind.Version(name) == nil || kind.Version(name).Root.At(path) != nil {
		return ""
	}
	key, parent := path[len(path)-1], kind.Version(name).Root.At(path[:len(path)-1])
	if parent != nil && renamed[key] != "" && parent.Child(renamed[key]) != nil {
		return fmt.Sprintf(": in %s it is named %s", name, renamed[key])
	}
	if i := slices.IndexFunc(kind.Versions, func(other *schemas.Version) bool { return other.Root.At(path) != nil }); i >= 0 {
		return ": only " + kind.Versions[i].GVK.Version + " has it"
	}
	if parent != nil && len(parent.Children) > 0 {
		distance := func(node *schemas.Node) int {
			return levenshtein.ComputeDistance(strings.ToLower(key), strings.ToLower(node.Name()))
		}
		if nearest := slices.MinFunc(parent.Children, func(a, b *schemas.Node) int { return distance(a) - distance(b) }); distance(nearest) <= max(1, len(key)/4) {
			return ": did you mean " + nearest.Name() + "?"
		}
	}
	return ": release " + c.PlatformRelease() + " has no such field"
}
