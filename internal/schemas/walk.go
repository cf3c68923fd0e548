package schemas

import (
	"maps"
	"slices"
	"strconv"

	"github.com/odhsim/odhsim/internal/fieldpath"
)

// A Place is a value in an object, with its node and its path there.
type Place struct {
	Node  *Node
	Path  fieldpath.Path
	Value any
}

// Leaf reports whether the value has no parts, or the schema does not describe them.
func (p Place) Leaf() bool { return len(p.Node.Children) == 0 || len(Keys(p.Value)) == 0 }

// Keys returns a map's keys in order, or a list's indexes.
func Keys(value any) []string {
	if fields, ok := value.(Fields); ok {
		return slices.Sorted(maps.Keys(fields))
	}
	items, _ := value.([]any)
	keys := make([]string, len(items))
	for i := range keys {
		keys[i] = strconv.Itoa(i)
	}
	return keys
}

// Places lists everything in body that the version knows, parents first, in a fixed order.
func (v *Version) Places(body Fields) []Place {
	var places []Place
	var walk func(Place)
	walk = func(parent Place) {
		for _, key := range Keys(parent.Value) {
			if node := parent.Node.Child(key); node != nil {
				value := fieldpath.Path{key}.In(parent.Value)
				place := Place{Node: node, Path: parent.Path.Child(key), Value: value}
				places = append(places, place)
				walk(place)
			}
		}
	}
	walk(Place{Node: v.Root, Value: body})
	return places
}

// With returns value with replacement at path, or without that place if replacement is nil. It copies only what
// is on the way, and makes the objects that are missing there.
func With(value any, path fieldpath.Path, replacement any) any {
	if len(path) == 0 {
		return replacement
	}
	oldChild := path[:1].In(value)
	newChild := With(oldChild, path[1:], replacement)
	if items, isList := value.([]any); isList {
		return withItem(items, path[0], newChild)
	}
	fields, _ := value.(Fields)
	return withField(fields, path[0], newChild)
}

// withItem returns a copy of a list with one item replaced, or removed if item is nil. An index past the end changes nothing.
func withItem(old []any, key string, item any) []any {
	items := slices.Clone(old)
	index, err := strconv.Atoi(key)
	if err != nil || index >= len(items) {
		return items
	}
	if item == nil {
		return slices.Delete(items, index, index+1)
	}
	items[index] = item
	return items
}

// withField returns a copy of an object with one field set, or removed if value is nil.
func withField(old Fields, key string, value any) Fields {
	fields := Fields{}
	maps.Copy(fields, old)
	if value == nil {
		delete(fields, key)
	} else {
		fields[key] = value
	}
	return fields
}

// Set is With for a whole body.
func Set(body Fields, path fieldpath.Path, replacement any) Fields {
	changed, _ := With(body, path, replacement).(Fields)
	return changed
}
