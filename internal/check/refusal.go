package check

import (
	"context"
	"errors"
	"regexp"
	"slices"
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
	unknown := unknownFields(refusal)
	message := strings.TrimPrefix(refusal.Error(), schemaDenial)
	if len(unknown) > 0 {
		e.fail("refused", at, "%s", message)
	} else {
		c.explainRule(e, at, message)
	}
	for _, path := range unknown {
		e.failUnless(c.fieldInDoubt(ctx, e, path), "unknown field", path, "%s", c.withAdvice(ctx, e, path, path.String()))
	}
	// A refused patch is quoted whole, and an argument such as --name={{.Name}} in it is no fault.
	if len(unknown) == 0 && placeholder.MatchString(refusal.Error()) {
		e.note("template", at, "this looks like an unrendered template: render it first")
	}
	if kindOf(e.source) == api.DSCInitialization.GroupKind() && strings.Contains(refusal.Error(), "no such key") {
		e.noteDefect(defects.UnguardedRules, "a rule could not be evaluated")
	}
}

// explainRule reports a refusal, with the releases that have another rule.
func (c *checker) explainRule(e *entry, at fieldpath.Path, message string) {
	accepts := accepting(c.choice.Release, e.source.GroupVersionKind(), at, message)
	inDoubt := c.choice.refusalInDoubt(accepts, kindOf(e.source), message)
	past := ruleHistory(c.choice.Release, accepts)
	if past != "" {
		message += "; " + past
	}
	e.failUnless(inDoubt, "refused", at, "%s", message)
}

// fieldInDoubt reports whether the input's own release may have a field that is unknown here. A misspelling is certain.
func (c *checker) fieldInDoubt(ctx context.Context, e *entry, path fieldpath.Path) bool {
	has := keepsField(kindOf(e.source), path)
	if has(c.choice.Release) || !c.choice.mayHave(has) {
		return false
	}
	version := c.versionOf(ctx, e)
	if version == nil || history(c.choice.Release, has) != "" {
		return true
	}
	return nearestField(version.Root.At(path[:len(path)-1]), path[len(path)-1]) == ""
}

// dropDoubtfulFields takes the unknown fields out of a manifest, with a warning for each, if all of them are in doubt.
// The rest can then be checked. It reports whether it has done so.
func (c *checker) dropDoubtfulFields(ctx context.Context, e *entry, refusal error) bool {
	if refusal == nil || !c.choice.standsIn {
		return false
	}
	unknown := unknownFields(refusal)
	certain := func(path fieldpath.Path) bool { return !c.fieldInDoubt(ctx, e, path) }
	if len(unknown) == 0 || slices.ContainsFunc(unknown, certain) {
		return false
	}
	for _, path := range unknown {
		e.failUnless(true, "unknown field", path, "%s", c.withAdvice(ctx, e, path, path.String()))
		parent, _ := path[:len(path)-1].In(e.sent.Object).(map[string]any)
		delete(parent, path[len(path)-1])
	}
	return true
}

func (c *checker) explainUnserved(e *entry) {
	serves := servesVersion(e.source.GroupVersionKind())
	past := history(c.choice.Release, serves)
	if past != "" {
		e.failUnless(c.choice.mayHave(serves), "unknown version", apiVersionPath, "%s in %s: %s",
			e.source.GetKind(), e.source.GetAPIVersion(), past)
		return
	}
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
