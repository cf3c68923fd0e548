package check

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/defects"
	"github.com/odhsim/odhsim/internal/fieldpath"
	"github.com/odhsim/odhsim/internal/openshift"
)

// schemaDenial starts a refusal that a real cluster's API server gives itself.
const schemaDenial = `admission webhook "` + openshift.SchemaWebhook + `" denied the request: `

var (
	unknownField = regexp.MustCompile(`unknown field "([^"]+)"`)
	// boilerplate is what the server adds to a message about the whole object, or to one that has ended validation early.
	boilerplate = regexp.MustCompile(`, <nil>: Invalid value: [^:]*: some validation rules were not checked[^\]]*|<nil>: `)
	placeholder = regexp.MustCompile(`\{\{|\$\{\w+`)
)

func (c *checker) explainRefusal(ctx context.Context, e *entry, refusal error) {
	// A required field that is missing now may be the one that was misspelt.
	if e.Verdict == topicRefused && strings.Contains(refusal.Error(), "Required value") {
		return
	}
	_, operatorsOwn := ownerOf(kindOf(e.source))
	if meta.IsNoMatchError(refusal) && operatorsOwn && !c.dryRunsOnly && !c.serves(kindOf(e.source)) {
		c.checkOwner(ctx, e)
		e.skip("this kind is not modelled on release %s", c.choice.Release.Name)
		return
	}
	e.Verdict = topicRefused
	if meta.IsNoMatchError(refusal) {
		c.explainUnserved(ctx, e)
		return
	}
	message := boilerplate.ReplaceAllString(strings.TrimPrefix(refusal.Error(), schemaDenial), "")
	known := recognise(message)
	at := known.at
	if at == nil {
		at = fieldAtFault(refusal)
	}
	if c.mayBeIncomplete(e, refusal) {
		e.warn(topicRefused, at, "%s (unless the operator has created the object first)", message)
	} else {
		c.explainRule(ctx, e, at, message)
	}
	e.suggest("%s", known.fix)
	if placeholder.MatchString(message) {
		e.suggest("This looks like an unrendered template: render it first.")
	}
	if kindOf(e.source) == api.DSCInitialization.GroupKind() && strings.Contains(message, "no such key") {
		e.noteDefect(defects.UnguardedRules, "a rule could not be evaluated")
	}
}

// createdByOperators are the kinds of which the platform makes an object itself, which a manifest may only add to.
var createdByOperators = []string{"Auth", "OdhDashboardConfig", "OdhApplication", "Tenant", "AITenant", "MaasTenantConfig", "Kueue"}

// mayBeIncomplete reports whether a manifest only lacks fields that an existing object would supply.
func (c *checker) mayBeIncomplete(e *entry, refusal error) bool {
	var status apierrors.APIStatus
	if c.dryRunsOnly || !slices.Contains(createdByOperators, e.source.GetKind()) || !errors.As(refusal, &status) {
		return false
	}
	details := status.Status().Details
	if details == nil || len(details.Causes) == 0 {
		return false
	}
	for _, cause := range details.Causes {
		// A list is replaced whole, so its items must be complete.
		isMissing := cause.Type == metav1.CauseTypeFieldValueRequired && !strings.Contains(cause.Field, "[")
		if !isMissing && !strings.Contains(cause.Message, "some validation rules were not checked") {
			return false
		}
	}
	return true
}

// explainRule reports a refusal, with the releases that have another rule.
func (c *checker) explainRule(ctx context.Context, e *entry, at fieldpath.Path, message string) {
	accepts := accepting(c.choice.Release, e.sent.GroupVersionKind(), at, message)
	if accepts == nil && e.local != nil && e.local.description != nil && !denial.MatchString(message) {
		accepts = acceptingReleases(ctx, e, c.oldManifest(e))
	}
	inDoubt := c.choice.refusalInDoubt(accepts, kindOf(e.source), message) || e.local != nil && e.local.borrowed
	past := ruleHistory(c.choice.Release, accepts)
	if past != "" {
		message += "; " + past
	}
	if c.input.Guessed && kueueLabelDenial.MatchString(message) {
		e.warn(topicRefused, at, "%s (if this is its cluster's platform)", message)
		return
	}
	e.failUnless(inDoubt, topicRefused, at, "%s", message)
}

// fieldInDoubt reports whether the input's own release may have a field that is unknown here. A misspelling is certain.
func (c *checker) fieldInDoubt(ctx context.Context, e *entry, path fieldpath.Path) bool {
	if e.local.mayDiffer() {
		return e.local.borrowed || !c.isMisspelt(ctx, e, path)
	}
	has := keepsField(kindOf(e.source), path)
	usersOwnCRD := e.local != nil && e.local.description == nil
	if usersOwnCRD || !c.choice.standsIn || has(c.choice.Release) || !c.choice.mayHave(has) {
		return false
	}
	return history(c.choice.Release, has) != "" || !c.isMisspelt(ctx, e, path)
}

func (c *checker) isMisspelt(ctx context.Context, e *entry, path fieldpath.Path) bool {
	version := c.versionOf(ctx, e)
	return version != nil && nearestField(version.Root.At(path[:len(path)-1]), path[len(path)-1]) != ""
}

// dropUnknownFields reports each unknown field, and takes it out as Argo CD would, so that the rest can be checked.
// It reports whether there were any.
func (c *checker) dropUnknownFields(ctx context.Context, e *entry, refusal error) bool {
	if refusal == nil {
		return false
	}
	unknown := unknownFields(refusal)
	for _, path := range unknown {
		inDoubt := c.fieldInDoubt(ctx, e, path)
		e.failUnless(inDoubt, topicUnknownField, path, "%s", c.withAdvice(ctx, e, path, path.String()))
		if successors[path.String()] != "" {
			e.suggest("%s", successors[path.String()])
		}
		if !inDoubt {
			e.Verdict = topicRefused
		}
		removeField(e.sent, path)
	}
	return len(unknown) > 0
}

func (c *checker) explainUnserved(ctx context.Context, e *entry) {
	written := e.sent.GroupVersionKind()
	serves := servesVersion(written)
	past := history(c.choice.Release, serves)
	served := c.schemaOf(ctx, e)
	switch {
	case past != "":
		inDoubt := c.choice.mayHave(serves) || e.local.mayDiffer()
		e.failUnless(inDoubt, "unknown version", apiVersionPath, "%s in %s: %s", written.Kind, e.sent.GetAPIVersion(), past)
	case e.local == nil && !c.serves(written.GroupKind()):
		e.failUnless(c.choice.standsIn, topicRefused, apiVersionPath, "the cluster serves no version of %s", written.GroupKind())
		e.suggest("Remove it, or use a release that has this kind.")
		return
	default:
		e.failUnless(e.local.mayDiffer(), "unknown version", apiVersionPath, "there is no %s in %s", written.Kind, e.sent.GetAPIVersion())
	}
	if served != nil {
		e.suggest("Use apiVersion %s.", served.Stored.GVK.GroupVersion())
	}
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
	var status apierrors.APIStatus
	if !errors.As(refusal, &status) {
		return nil
	}
	details := status.Status().Details
	// A rule on the whole object has no field.
	if details == nil || len(details.Causes) == 0 || details.Causes[0].Field == "<nil>" {
		return nil
	}
	path, _ := fieldpath.Parse(details.Causes[0].Field)
	return path
}
