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

// Leaf reports whether the schema says nothing about what is inside the value, or nothing is.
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
				place := Place{node, parent.Path.Child(key), fieldpath.Path{key}.In(parent.Value)}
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
	inner := With(path[:1].In(value), path[1:], replacement)
	if items, ok := value.([]any); ok {
		i, err := strconv.Atoi(path[0])
		if items = slices.Clone(items); err != nil || i >= len(items) {
			return items
		} else if inner == nil {
			return slices.Delete(items, i, i+1)
		}
		items[i] = inner
		return items
	}
	fields := Fields{}
	if old, ok := value.(Fields); ok {
		maps.Copy(fields, old)
	}
	if fields[path[0]] = inner; inner == nil {
		delete(fields, path[0])
	}
	return fields
}

// Set is With for a whole body.
func Set(body Fields, path fieldpath.Path, replacement any) Fields {
	changed, _ := With(body, path, replacement).(Fields)
	return changed
}
