// Package mutation makes objects and sequences of edits from a schema alone, and shrinks those that show a fault.
package mutation

import (
	"math/rand"
	"reflect"
	"slices"

	gofuzz "github.com/google/gofuzz"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/odhsim/odhsim/internal/fieldpath"
	"github.com/odhsim/odhsim/internal/schemas"
)

type fields = schemas.Fields

// A Generator gives the same values for the same seed.
type Generator struct {
	*rand.Rand
	// Density is the chance that an optional field is set.
	Density float64

	fuzzer *gofuzz.Fuzzer
	words  *Dictionary
}

// New returns a generator that draws free text from words, among other places.
func New(seed int64, words *Dictionary) *Generator {
	source := rand.New(rand.NewSource(seed))
	return &Generator{Rand: source, fuzzer: gofuzz.New().RandSource(source), words: words}
}

func pick[T any](g *Generator, from []T) T { return from[g.Intn(len(from))] }

func (g *Generator) chance(p float64) bool { return g.Float64() < p }

// inStatus reports whether a path is written through the status subresource.
func inStatus(version *schemas.Version, path fieldpath.Path) bool {
	return version.HasStatus && path[0] == "status"
}

// Body returns the status of an object if status is true, and otherwise the rest of it. The result keeps the schema's
// constraints, but may break CEL rules. It has a value at focus, unless that is nil.
func (g *Generator) Body(version *schemas.Version, status bool, focus *schemas.Node) fields {
	body := fields{}
	for _, part := range version.Root.Children {
		if inStatus(version, part.Path) == status {
			body[part.Name()] = g.value(part, focus)
		}
	}
	return body
}

// Focus picks a node inside the status if status is true, and otherwise outside it. Nodes that have rules come up more
// often. It returns nil if it finds none in a few tries.
func (g *Generator) Focus(version *schemas.Version, status bool) *schemas.Node {
	if len(version.Nodes) == 0 {
		return nil
	}
	for range 20 {
		node := pick(g, version.Nodes)
		if len(version.Rules) > 0 && g.chance(0.3) {
			node = g.nodeUnderRule(version)
		}
		if node.Parent != nil && inStatus(version, node.Path) == status {
			return node
		}
	}
	return nil
}

// nodeUnderRule picks a node that has a rule, or one below it.
func (g *Generator) nodeUnderRule(version *schemas.Version) *schemas.Node {
	node := pick(g, version.Rules).Node
	for len(node.Children) > 0 && g.chance(0.6) {
		node = pick(g, node.Children)
	}
	return node
}

// value makes a value for node. If focus is below node, the value reaches down to it.
func (g *Generator) value(node, focus *schemas.Node) any {
	limits := limitsOf(node)
	switch {
	case len(limits.Enum) > 0:
		return runtime.DeepCopyJSONValue(pick(g, limits.Enum).Object)
	case node.XIntOrString && g.chance(0.5), node.Type == "integer":
		return g.integer(node)
	case node.XIntOrString, node.Type == "string":
		return g.text(node)
	case node.Type == "number":
		return float64(g.integer(node))
	case node.Type == "boolean":
		return g.chance(0.5)
	case node.Type == "array":
		return g.list(node, focus)
	case node.Child(schemas.Any) != nil:
		return g.mapEntries(node, focus)
	}
	return g.object(node, focus)
}

func (g *Generator) mapEntries(node, focus *schemas.Node) fields {
	limits := limitsOf(node)
	size := g.size(node, focus, limits.MinProperties, limits.MaxProperties)
	entries := fields{}
	// A key may come up twice, so there are more tries than entries.
	for tries := 0; len(entries) < size && tries < 4*size; tries++ {
		key := g.key(node)
		entries[key] = g.value(node.Children[0], focus)
	}
	return entries
}

func (g *Generator) object(node, focus *schemas.Node) fields {
	object := fields{}
	if node.XPreserveUnknownFields && g.chance(0.5) {
		key := g.key(node)
		object[key] = g.anything(2)
	}
	// Rules are often about how fields combine, so those beside the focus are set more often.
	density := g.Density
	if focus != nil && (focus == node || focus.Parent == node) {
		density = max(density, 0.3)
	}
	required := limitsOf(node).Required
	for _, child := range node.Children {
		if slices.Contains(required, child.Name()) || focus.Under(child) || g.chance(density) {
			object[child.Name()] = g.value(child, focus)
		}
	}
	return object
}

// size picks the length of a list or a map. It is small, or else next to a number that the node's rules mention.
func (g *Generator) size(node, focus *schemas.Node, least, most *int64) int {
	size := int64(g.Intn(3))
	numbers := g.words.numbers[node]
	if len(numbers) > 0 && g.chance(0.2) {
		size = min(pick(g, numbers), 20)
		size += int64(g.Intn(2))
	}
	if focus != node && focus.Under(node) {
		size = max(size, 1)
	}
	return int(clamp(size, least, most))
}

func clamp[N int64 | float64](value int64, least, most *N) int64 {
	if most != nil && float64(value) > float64(*most) {
		value = int64(*most)
	}
	if least != nil && float64(value) < float64(*least) {
		value = int64(*least)
	}
	return value
}

func (g *Generator) list(node, focus *schemas.Node) []any {
	limits := limitsOf(node)
	items := []any{}
	for range g.size(node, focus, limits.MinItems, limits.MaxItems) {
		item := g.value(node.Children[0], focus)
		if !slices.ContainsFunc(items, func(other any) bool { return collide(node, item, other) }) {
			items = append(items, item)
		}
	}
	return items
}

// collide reports whether two items count as duplicates in a list that must have none.
func collide(list *schemas.Node, a, b any) bool {
	if list.XListType == nil || *list.XListType == "atomic" {
		return false
	}
	keysOf := func(item any) any {
		if len(list.XListMapKeys) == 0 {
			return item
		}
		var keys []any
		for _, key := range list.XListMapKeys {
			keys = append(keys, item.(fields)[key])
		}
		return keys
	}
	return reflect.DeepEqual(keysOf(a), keysOf(b))
}

func (g *Generator) integer(node *schemas.Node) int64 {
	number := pick(g, []int64{0, 1, 1, 2, 2, 3, 4, 8, 100, -1})
	mentioned := g.words.numbers[node]
	if len(mentioned) > 0 && g.chance(0.3) {
		number = pick(g, mentioned)
		number += int64(g.Intn(3) - 1)
	} else if g.chance(0.05) {
		var wide int32
		g.fuzzer.Fuzz(&wide)
		number = int64(wide)
	}
	limits := limitsOf(node)
	number = clamp(number, limits.Minimum, limits.Maximum)
	if limits.ExclusiveMinimum && limits.Minimum != nil && float64(number) == *limits.Minimum {
		number++
	} else if limits.ExclusiveMaximum && limits.Maximum != nil && float64(number) == *limits.Maximum {
		number--
	}
	return number
}

// anything fills a place that the schema leaves open.
func (g *Generator) anything(depth int) any {
	choice := g.Intn(5)
	switch {
	case choice == 0 && depth > 0:
		key := pick(g, commonKeys)
		return fields{key: g.anything(depth - 1)}
	case choice == 1 && depth > 0:
		return []any{g.anything(depth - 1)}
	case choice == 2:
		return int64(g.Intn(100))
	}
	return pick(g, commonTexts)
}
