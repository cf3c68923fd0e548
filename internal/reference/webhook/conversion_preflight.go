package webhook

import (
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"

	"github.com/odhsim/odhsim/internal/api/kmm/v1beta1"
	"github.com/odhsim/odhsim/internal/api/kmm/v1beta2"
	"github.com/odhsim/odhsim/internal/defects"
)

func (c converter) preflightToV1beta1(from *v1beta2.PreflightValidation, to *v1beta1.PreflightValidation) {
	to.ObjectMeta = from.ObjectMeta
	to.Spec = from.Spec
	to.Status.CRStatuses = map[string]*v1beta2.Verification{}
	entries := slices.Clone(from.Status.Modules)
	if !c.defects.On(defects.V1beta1LosesEntries) {
		// Of two Modules with one name, the last gets the key without a namespace. The way back sorts the entries,
		// so they are sorted here too, or a round trip could change which one that is.
		slices.SortFunc(entries, func(a, b v1beta2.ModuleStatus) int { return strings.Compare(qualifiedName(a), qualifiedName(b)) })
	}
	for _, entry := range entries {
		to.Status.CRStatuses[qualifiedName(entry)] = &entry.Verification
		to.Status.CRStatuses[entry.Name] = &entry.Verification
	}
}

func qualifiedName(entry v1beta2.ModuleStatus) string { return entry.Namespace + "/" + entry.Name }

// splitKey cuts a key at its first slash. With the defect off it prefers a cut that leaves a name which is also a key,
// since the schema allows a slash in a namespace.
func (c converter) splitKey(key string, entries map[string]*v1beta2.Verification) (namespace, name string, found bool) {
	if c.defects.On(defects.V1beta1LosesEntries) {
		return strings.Cut(key, "/")
	}
	for i, char := range key {
		if char == '/' && entries[key[i+1:]] != nil {
			return key[:i], key[i+1:], true
		}
	}
	return strings.Cut(key, "/")
}

func (c converter) preflightToV1beta2(from *v1beta1.PreflightValidation, to *v1beta2.PreflightValidation) {
	to.ObjectMeta = from.ObjectMeta
	to.Spec = from.Spec
	keys := slices.Sorted(maps.Keys(from.Status.CRStatuses))
	if c.defects.On(defects.V1beta1LosesEntries) {
		// KMM walks the map in Go's random order, and stops at the first key that has no namespace.
		rand.Shuffle(len(keys), reflect.Swapper(keys))
	}
	for i, key := range keys {
		namespace, name, found := c.splitKey(key, from.Status.CRStatuses)
		entry := from.Status.CRStatuses[key]
		if found && entry != nil {
			to.Status.Modules = append(to.Status.Modules, v1beta2.ModuleStatus{Namespace: namespace, Name: name, Verification: *entry})
			continue
		}
		entriesRemain := slices.ContainsFunc(keys[i+1:], func(later string) bool { return strings.Contains(later, "/") })
		if entriesRemain && c.defects.Hit(defects.V1beta1LosesEntries, "PreflightValidation %q lost status entries", from.Name) {
			return
		}
	}
}

// OpenShift's kind has the status of a PreflightValidation, which is converted in the same way.

func (c converter) ocpToV1beta1(from *v1beta2.PreflightValidationOCP, to *v1beta1.PreflightValidationOCP) {
	var converted v1beta1.PreflightValidation
	c.preflightToV1beta1(&v1beta2.PreflightValidation{ObjectMeta: from.ObjectMeta, Status: from.Status}, &converted)
	to.ObjectMeta = from.ObjectMeta
	to.Spec = from.Spec
	to.Status = converted.Status
}

func (c converter) ocpToV1beta2(from *v1beta1.PreflightValidationOCP, to *v1beta2.PreflightValidationOCP) {
	var converted v1beta2.PreflightValidation
	c.preflightToV1beta2(&v1beta1.PreflightValidation{ObjectMeta: from.ObjectMeta, Status: from.Status}, &converted)
	to.ObjectMeta = from.ObjectMeta
	to.Spec = from.Spec
	to.Status = converted.Status
}
