package conversion

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/odhsim/odhsim/internal/api/kmm/v1beta1"
	"github.com/odhsim/odhsim/internal/api/kmm/v1beta2"
	"github.com/odhsim/odhsim/internal/defects"
)

func (c converter) preflightToV1beta1(from *v1beta2.PreflightValidation, to *v1beta1.PreflightValidation) {
	to.ObjectMeta, to.Spec = from.ObjectMeta, from.Spec
	to.Status.CRStatuses = map[string]*v1beta2.Verification{}
	entries := slices.Clone(from.Status.Modules)
	if !c.defects.On(defects.V1beta1LosesEntries) {
		// The way back sorts them, and must not change which of two namesakes has the bare key.
		slices.SortFunc(entries, func(a, b v1beta2.ModuleStatus) int { return strings.Compare(qualified(a), qualified(b)) })
	}
	for _, entry := range entries {
		to.Status.CRStatuses[qualified(entry)] = &entry.Verification
		to.Status.CRStatuses[entry.Name] = &entry.Verification
	}
}

func qualified(entry v1beta2.ModuleStatus) string { return entry.Namespace + "/" + entry.Name }

// split cuts a key at its first slash. Once corrected it prefers a cut that leaves a bare key, since the schema allows
// a slash in a namespace.
func (c converter) split(key string, entries map[string]*v1beta2.Verification) (namespace, name string, found bool) {
	for i, char := range key {
		if char == '/' && entries[key[i+1:]] != nil && !c.defects.On(defects.V1beta1LosesEntries) {
			return key[:i], key[i+1:], true
		}
	}
	return strings.Cut(key, "/")
}

func (c converter) preflightToV1beta2(from *v1beta1.PreflightValidation, to *v1beta2.PreflightValidation) {
	to.ObjectMeta, to.Spec = from.ObjectMeta, from.Spec
	keys := slices.Sorted(maps.Keys(from.Status.CRStatuses))
	if c.defects.On(defects.V1beta1LosesEntries) {
		rand.Shuffle(len(keys), func(i, j int) { keys[i], keys[j] = keys[j], keys[i] })
	}
	for i, key := range keys {
		namespace, name, found := c.split(key, from.Status.CRStatuses)
		if entry := from.Status.CRStatuses[key]; found && entry != nil {
			to.Status.Modules = append(to.Status.Modules, v1beta2.ModuleStatus{Namespace: namespace, Name: name, Verification: *entry})
		} else if slices.ContainsFunc(keys[i+1:], func(later string) bool { return strings.Contains(later, "/") }) &&
			c.defects.Hit(defects.V1beta1LosesEntries, "PreflightValidation %q lost status entries", from.Name) {
			return
		}
	}
}
