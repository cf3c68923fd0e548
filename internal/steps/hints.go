package steps

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/await"
	"github.com/odhsim/odhsim/internal/fieldpath"
)

// refusedField matches how the API server names an unknown field, in a server-side apply and in any other write.
var refusedField = regexp.MustCompile(`\.([^\s:]+): field not declared in schema|unknown field "([^"]+)"`)

// Hint says what name may have been meant, if a failure could come of a misspelling. It is kept apart from the failure's
// own text, which is what the symptoms of defects are matched against. Call it before Close.
func (w *World) Hint(ctx context.Context, failure error) string {
	unknown, isUnknown := errors.AsType[unknownKind](failure)
	if isUnknown {
		return w.hintAtKind(string(unknown))
	}
	unmapped, isUnmapped := errors.AsType[*meta.NoKindMatchError](failure)
	if isUnmapped {
		return w.hintAtKind(unmapped.GroupKind.Kind)
	}
	if errors.Is(failure, await.ErrAbsent) {
		return w.hintAtName(ctx)
	}
	var seen any
	var paths []string
	unmet, isUnmet := errors.AsType[*mismatch](failure)
	if isUnmet && w.lastObject != nil {
		seen = w.lastObject.Object
		for _, fact := range unmet.seen {
			paths = append(paths, fact.Field)
		}
	}
	for _, match := range refusedField.FindAllStringSubmatch(failure.Error(), -1) {
		paths = append(paths, match[1]+match[2])
	}
	if len(paths) == 0 {
		return ""
	}
	schema := w.lastSchema(ctx)
	var hints []string
	for _, text := range paths {
		// A fact about a whole object has no path, and gets no hint.
		path, _ := fieldpath.Parse(text)
		hints = append(hints, hintAtPath(path, seen, schema))
	}
	return strings.TrimSpace(strings.Join(slices.Compact(hints), "\n"))
}

func didYouMean(noun, written, meant string) string {
	if meant == "" || meant == written {
		return ""
	}
	return fmt.Sprintf("There is no %s %q: did you mean %q?", noun, written, meant)
}

func (w *World) hintAtKind(written string) string {
	// Without the server's answer there are still the kinds that odhsim knows.
	served, _ := w.servedKinds()
	known := kindsByLowerCase()
	names := slices.Collect(maps.Values(known))
	for _, kind := range served {
		names = append(names, kind.Kind)
	}
	return didYouMean("kind", written, cmp.Or(known[strings.ToLower(written)], closest(written, names)))
}

func (w *World) hintAtName(ctx context.Context) string {
	written := w.lastQuery.Name
	siblings, err := await.Query{Kind: w.lastQuery.Kind, Namespace: w.lastQuery.Namespace}.List(ctx, w.Client)
	if err != nil || written == "" {
		return ""
	}
	var names []string
	for _, sibling := range siblings.Items {
		names = append(names, sibling.GetName())
	}
	return didYouMean(w.lastQuery.Kind.Kind, written, closest(written, names))
}

// lastSchema returns that of the kind which was last written or looked at. It is empty for a kind that has no CRD to be read.
func (w *World) lastSchema(ctx context.Context) apiextensionsv1.JSONSchemaProps {
	kind := w.lastQuery.Kind
	mapping, err := w.Client.RESTMapper().RESTMapping(kind.GroupKind(), kind.Version)
	if err != nil {
		return apiextensionsv1.JSONSchemaProps{}
	}
	var crd apiextensionsv1.CustomResourceDefinition
	_ = w.Client.Get(ctx, client.ObjectKey{Name: mapping.Resource.GroupResource().String()}, &crd)
	for _, version := range crd.Spec.Versions {
		if version.Name == kind.Version && version.Schema != nil {
			return *version.Schema.OpenAPIV3Schema
		}
	}
	return apiextensionsv1.JSONSchemaProps{}
}

// nounsBelow says what the keys below some fields are called.
var nounsBelow = map[string]string{"components": "component", "conditions": "condition"}

// hintAtPath follows a path through a value and its schema, up to the first key that neither has.
func hintAtPath(path fieldpath.Path, value any, schema apiextensionsv1.JSONSchemaProps) string {
	noun := "field"
	for _, key := range path {
		names := slices.AppendSeq(namesIn(value), maps.Keys(schema.Properties))
		_, notIndex := strconv.Atoi(key)
		if notIndex != nil && !slices.Contains(names, key) {
			return hintAtKey(noun, key, names)
		}
		noun = cmp.Or(nounsBelow[key], "field")
		value = fieldpath.Path{key}.In(value)
		if schema.Items != nil && schema.Items.Schema != nil {
			schema = *schema.Items.Schema
		} else {
			schema = schema.Properties[key]
		}
	}
	return ""
}

func hintAtKey(noun, key string, names []string) string {
	meant := closest(key, names)
	if meant == "" && noun == "component" && len(names) > 0 {
		slices.Sort(names)
		return fmt.Sprintf("There is no component %q: choose from %s.", key, strings.Join(slices.Compact(names), ", "))
	}
	return didYouMean(noun, key, meant)
}

// namesIn returns the keys that a path can take into a value: those of a mapping, or the types and names of a list's items.
func namesIn(value any) []string {
	mapping, _ := value.(fields)
	names := slices.Collect(maps.Keys(mapping))
	items, _ := value.([]any)
	for _, item := range items {
		for _, key := range []string{"type", "name"} {
			name, isText := fieldpath.Path{key}.In(item).(string)
			if isText {
				names = append(names, name)
			}
		}
	}
	return names
}
