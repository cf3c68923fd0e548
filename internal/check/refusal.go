package check

import (
	"context"
	"errors"
	"regexp"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/defects"
	"github.com/odhsim/odhsim/internal/fieldpath"
	"github.com/odhsim/odhsim/internal/openshift"
)

// schemaDenial starts a refusal that a real cluster's API server gives itself.
const schemaDenial = `admission webhook "` + openshift.SchemaWebhook + `" denied the request: `

var (
	unknownField = regexp.MustCompile(`unknown field "([^"]+)"`)
	placeholder  = regexp.MustCompile(`\{\{|\$\{\w+`)
)

func (c *checker) explainRefusal(ctx context.Context, e *entry, refusal error) {
	e.Verdict = "refused"
	if meta.IsNoMatchError(refusal) {
		c.explainUnserved(e)
		return
	}
	at := fieldAtFault(refusal)
	e.fail("refused", at, "%s", strings.TrimPrefix(refusal.Error(), schemaDenial))
	unknown := unknownFields(refusal)
	for _, path := range unknown {
		e.fail("unknown field", path, "%s", c.withAdvice(ctx, e, path, path.String()))
	}
	// A refused patch is quoted whole, and an argument such as --name={{.Name}} in it is no fault.
	if len(unknown) == 0 && placeholder.MatchString(refusal.Error()) {
		e.note("template", at, "this looks like an unrendered template: render it first")
	}
	if kindOf(e.source) == api.DSCInitialization.GroupKind() && strings.Contains(refusal.Error(), "no such key") {
		e.noteDefect(defects.UnguardedRules, "a rule could not be evaluated")
	}
}

func (c *checker) explainUnserved(e *entry) {
	served, err := api.Mapping(c.Client.RESTMapper(), kindOf(e.source))
	if err != nil {
		e.fail("refused", apiVersionPath, "the cluster serves no version of %s", kindOf(e.source))
		return
	}
	e.fail("unknown version", apiVersionPath, "there is no %s in %s: did you mean %s?",
		e.source.GetKind(), e.source.GetAPIVersion(), served.GroupVersionKind.GroupVersion())
}

func unknownFields(refusal error) []fieldpath.Path {
	var paths []fieldpath.Path
	for _, match := range unknownField.FindAllStringSubmatch(refusal.Error(), -1) {
		path, err := fieldpath.Parse(match[1])
		if err == nil {
			paths = append(paths, path)
		}
	}
	return paths
}

// fieldAtFault returns the first field that a refusal names, or nil.
func fieldAtFault(refusal error) fieldpath.Path {
	unknown := unknownFields(refusal)
	if len(unknown) > 0 {
		return unknown[0]
	}
	var status apierrors.APIStatus
	if !errors.As(refusal, &status) {
		return nil
	}
	details := status.Status().Details
	if details == nil || len(details.Causes) == 0 {
		return nil
	}
	path, _ := fieldpath.Parse(details.Causes[0].Field)
	return path
}
