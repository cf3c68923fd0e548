package check

import (
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/fieldpath"
	"github.com/odhsim/odhsim/internal/schemas"
)

// compare reports what Argo CD would show as drift.
func (c *checker) compare(ctx context.Context, e *entry, read *unstructured.Unstructured) {
	var defaults []string
	for _, ch := range changes(specPath, e.sent.Object["spec"], read.Object["spec"]) {
		switch ch.topic() {
		case defaulted:
			defaults = append(defaults, ch.assignment())
		case respelled:
			e.note(respelled, ch.path, "%s", ch)
		case lost:
			inDoubt := c.choice.mayHave(keepsField(kindOf(e.source), ch.path))
			e.failUnless(inDoubt, lost, ch.path, "%s", c.withAdvice(ctx, e, ch.path, ch.String()))
		}
	}
	if len(defaults) > 0 {
		e.note(defaulted, specPath, "%s", strings.Join(defaults, "; "))
	}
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
		}
	}
}

// convert keeps the input's own metadata, and takes the spec from the server.
func (c *checker) convert(ctx context.Context, e *entry) error {
	if c.ToVersion == "" {
		return nil
	}
	kind := c.schemaOf(ctx, e)
	if kind == nil || kind.Version(c.ToVersion) == nil {
		e.note("not converted", nil, "its kind has no version %s", c.ToVersion)
		return nil
	}
	wanted := kind.Version(c.ToVersion)
	read := c.Read(ctx, api.Object(wanted.GVK, e.sent.GetNamespace(), e.sent.GetName()))
	if read.Err != nil {
		e.fail("not converted", nil, "%v", read.Err)
		return context.Cause(ctx)
	}
	if wanted != kind.Stored {
		c.failFieldsNotIn(e, wanted)
	}
	spec := pruned(read.Object.Object["spec"])
	if spec == nil {
		spec = schemas.Fields{}
	}
	converted := e.sent.DeepCopy()
	converted.SetGroupVersionKind(wanted.GVK)
	converted.SetNamespace(e.source.GetNamespace())
	converted.Object["spec"] = spec
	c.report.Converted = append(c.report.Converted, converted)
	return nil
}

// failFieldsNotIn reports what an older version loses, although the first read-back kept it.
func (c *checker) failFieldsNotIn(e *entry, older *schemas.Version) {
	_, dropped := older.Prune(schemas.Fields{"spec": pruned(e.sent.Object["spec"])})
	for _, field := range dropped {
		path, err := fieldpath.Parse(field)
		if err == nil && !c.isRenamed(path[len(path)-1]) {
			e.fail(lost, path, "%s has no place in %s", path, older.GVK.Version)
		}
	}
}
