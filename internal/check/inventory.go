package check

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/odhsim/odhsim/internal/manifest"
)

// An inventory is some of the input's objects, by kind.
type inventory map[schema.GroupKind][]manifest.Object

func inventoryOf(objects []manifest.Object) inventory {
	all := inventory{}
	for _, obj := range objects {
		all[kindOf(obj)] = append(all[kindOf(obj)], obj)
	}
	return all
}

// anyNamespace matches every namespace. So does a manifest that names none, since whoever applies it chooses one.
const anyNamespace = ""

// find returns the last object that may be the one meant, and prefers one that names the very namespace.
func (all inventory) find(kind schema.GroupKind, namespace, name string) (manifest.Object, bool) {
	var candidate manifest.Object
	found := false
	for _, obj := range slices.Backward(all[kind]) {
		if obj.GetName() != name {
			continue
		}
		if obj.GetNamespace() == namespace {
			return obj, true
		}
		if !found && (namespace == anyNamespace || obj.GetNamespace() == anyNamespace) {
			candidate = obj
			found = true
		}
	}
	return candidate, found
}

func (all inventory) has(kind schema.GroupKind, namespace, name string) bool {
	_, found := all.find(kind, namespace, name)
	return found
}

// A tree is all that the input says of one cluster.
type tree struct {
	// present are on the cluster in the end, elsewhere may be, and old were before the change.
	present   inventory
	elsewhere inventory
	old       inventory
}

func treeOf(input Input) tree {
	return tree{present: inventoryOf(input.Present()), elsewhere: inventoryOf(input.Elsewhere), old: inventoryOf(input.Old)}
}

// anywhere returns the objects of a kind that are on the cluster, or may be.
func (t tree) anywhere(kind schema.GroupKind) []manifest.Object {
	return slices.Concat(t.elsewhere[kind], t.present[kind])
}

// mayHold reports whether an object is on the cluster, or may be.
func (t tree) mayHold(kind schema.GroupKind, namespace, name string) bool {
	return t.present.has(kind, namespace, name) || t.elsewhere.has(kind, namespace, name)
}

// deletes reports whether the change takes an object off the cluster. The same manifest elsewhere in the tree may have been moved there.
func (t tree) deletes(kind schema.GroupKind, namespace, name string) bool {
	return t.old.has(kind, namespace, name) && !t.mayHold(kind, namespace, name)
}
