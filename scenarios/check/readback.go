package check

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/odhsim/odhsim/scenarios/fieldpath"
	"github.com/odhsim/odhsim/scenarios/schemas"
	"github.com/odhsim/odhsim/sim/api"
)

// A change is a place where what is read differs from what was written. Either side may be nil.
type change struct {
	path          fieldpath.Path
	written, read any
}

func show(value any) string {
	if value == nil {
		return "absent"
	}
	return fmt.Sprintf("%.200s", api.JSON(value))
}

// pruned returns value without its empty objects, which say nothing; nil if nothing is left.
func pruned(value any) any {
	fields, isObject := value.(schemas.Fields)
	if !isObject {
		return value
	}
	kept := schemas.Fields{}
	for key, inner := range fields {
		if inner = pruned(inner); inner != nil {
			kept[key] = inner
		}
	}
	if len(kept) == 0 {
		return nil
	}
	return kept
}

// changes goes as deep as both sides do.
func changes(path fieldpath.Path, written, read any) (found []change) {
	written, read = pruned(written), pruned(read)
	if reflect.DeepEqual(written, read) {
		return nil
	}
	ours, theirs := schemas.Keys(written), schemas.Keys(read)
	if len(ours) == 0 || len(theirs) == 0 {
		return []change{{path, written, read}}
	}
	for _, key := range slices.Compact(slices.Sorted(slices.Values(append(ours, theirs...)))) {
		found = append(found, changes(path.Child(key), fieldpath.Path{key}.In(written), fieldpath.Path{key}.In(read))...)
	}
	return found
}

// blank reports whether a value sets nothing: it is empty, or holds only what is.
func blank(value any) bool {
	keys := schemas.Keys(value)
	return len(keys) == 0 && schemas.FateOf(value, nil) != schemas.Lost ||
		len(keys) > 0 && !slices.ContainsFunc(keys, func(key string) bool { return !blank(fieldpath.Path{key}.In(value)) })
}

func (ch change) topic() string {
	switch {
	case ch.written == nil, ch.written == "" && ch.read != nil:
		return "defaulted"
	case blank(ch.written) && ch.read == nil, !blank(ch.written) && schemas.FateOf(ch.written, ch.read) != schemas.Lost, fmt.Sprint(ch.written) == fmt.Sprint(ch.read):
		return "respelled"
	}
	return "lost"
}

var specPath = fieldpath.Path{"spec"}

// compare reports what Argo CD would show as drift.
func (c *checker) compare(ctx context.Context, e *entry, read *unstructured.Unstructured) {
	var defaults []string
	for _, ch := range changes(specPath, e.sent.Object["spec"], read.Object["spec"]) {
		switch topic := ch.topic(); topic {
		case "defaulted":
			defaults = append(defaults, ch.path.String()+" = "+show(ch.read))
		case "respelled":
			e.note(topic, ch.path, "%s is written %s and reads back %s", ch.path, show(ch.written), show(ch.read))
		default:
			e.fail(topic, ch.path, "%s is written %s and reads back %s%s", ch.path, show(ch.written), show(ch.read), c.advice(ctx, e, ch.path))
		}
	}
	if len(defaults) > 0 {
		e.note("defaulted", specPath, "%s", strings.Join(defaults, "; "))
	}
}

// compareStored finds what an update has changed although its version has no field for it.
func (c *checker) compareStored(ctx context.Context, e *entry, before *unstructured.Unstructured) {
	if before == nil || before.GetAPIVersion() == e.sent.GetAPIVersion() {
		return
	}
	after, kind := c.readStored(ctx, e.sent), c.schemaOf(ctx, e)
	if after == nil || kind == nil {
		return
	}
	version := e.sent.GroupVersionKind().Version
	for _, ch := range changes(specPath, before.Object["spec"], after.Object["spec"]) {
		if ch.topic() == "lost" && kind.Version(version).Root.At(ch.path) == nil && !slices.ContainsFunc(ch.path, func(key string) bool { return renamed[key] != "" }) {
			e.fail("lost", fieldpath.Path{"apiVersion"}, "a write through %s changes %s from %s to %s: use %s", version, ch.path, show(ch.written), show(ch.read), before.GetAPIVersion())
		}
	}
}

// convert keeps the input's own metadata, and takes the spec from the server.
func (c *checker) convert(ctx context.Context, e *entry) error {
	if c.ToVersion == "" {
		return nil
	}
	if kind := c.schemaOf(ctx, e); kind == nil || kind.Version(c.ToVersion) == nil {
		e.note("not converted", nil, "its kind has no version %s", c.ToVersion)
		return nil
	}
	gvk := kindOf(e.source).WithVersion(c.ToVersion)
	read := c.Read(ctx, api.Object(gvk, e.sent.GetNamespace(), e.sent.GetName()))
	if read.Err != nil {
		e.fail("not converted", nil, "%v", read.Err)
		return context.Cause(ctx)
	}
	// Going to an older version can lose what the first read-back kept.
	if gvk.Version != c.schemaOf(ctx, e).Stored.GVK.Version {
		_, dropped := c.schemaOf(ctx, e).Version(gvk.Version).Prune(schemas.Fields{"spec": pruned(e.sent.Object["spec"])})
		for _, field := range dropped {
			if path, _ := fieldpath.Parse(field); len(path) > 0 && renamed[path[len(path)-1]] == "" {
				e.fail("lost", path, "%s has no place in %s", path, gvk.Version)
			}
		}
	}
	converted := e.sent.DeepCopy()
	converted.SetGroupVersionKind(gvk)
	converted.SetNamespace(e.source.GetNamespace())
	spec, _ := pruned(read.Object.Object["spec"]).(schemas.Fields)
	converted.Object["spec"] = maps.Collect(maps.All(spec))
	c.report.Converted = append(c.report.Converted, converted)
	return nil
}
