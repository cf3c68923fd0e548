package check

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/api/common"
	"github.com/odhsim/odhsim/internal/fieldpath"
)

// compare reports how an object reads back. Argo CD shows a lost or respelled value as drift, and ignores a default.
func (c *checker) compare(ctx context.Context, e *entry, read *unstructured.Unstructured) {
	var defaults []change
	for _, ch := range changes(specPath, e.sent.Object["spec"], read.Object["spec"]) {
		switch ch.topic() {
		case defaulted:
			if !isInComponentThatIsOff(read, ch.path) {
				defaults = append(defaults, ch)
			}
		case respelled:
			e.note(respelled, ch.path, "%s", ch)
			e.lastRemark().Diff = yamlDiff([]change{ch})
		case lost:
			inDoubt := c.choice.mayHave(keepsField(kindOf(e.source), ch.path))
			e.failUnless(inDoubt, lost, ch.path, "%s", c.withAdvice(ctx, e, ch.path, ch.String()))
			if successors[ch.path.String()] != "" {
				e.suggest("%s", successors[ch.path.String()])
			}
		}
	}
	if len(defaults) > 0 {
		e.note(defaulted, specPath, "%s", assignments(defaults))
		e.lastRemark().Diff = yamlDiff(defaults)
	}
}

// isInComponentThatIsOff tells the fields of a DataScienceCluster that have no effect, and whose defaults are only noise.
func isInComponentThatIsOff(read *unstructured.Unstructured, path fieldpath.Path) bool {
	if read.GetKind() != api.DataScienceCluster.Kind || len(path) < 3 || path[1] != "components" {
		return false
	}
	state := common.ManagementState(api.Text(read, "spec", "components", path[2], "managementState"))
	return state == "" || state == common.Removed
}

// compareStored finds what an update has changed although its version has no field for it.
func (c *checker) compareStored(ctx context.Context, e *entry, before *unstructured.Unstructured) {
	if before == nil || before.GetAPIVersion() == e.sent.GetAPIVersion() {
		return
	}
	after := c.readStored(ctx, e.sent)
	version := c.versionOf(ctx, e)
	if after == nil || version == nil {
		return
	}
	for _, ch := range changes(specPath, before.Object["spec"], after.Object["spec"]) {
		hasField := version.Root.At(ch.path) != nil || slices.ContainsFunc(ch.path, c.isRenamed)
		if ch.topic() == lost && !hasField {
			e.fail(lost, apiVersionPath, "a write through %s changes %s from %s to %s: use %s",
				version.GVK.Version, ch.path, show(ch.written), show(ch.read), before.GetAPIVersion())
			e.suggest("Write it as %s.", before.GetAPIVersion())
		}
	}
}
