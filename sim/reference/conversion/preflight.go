package conversion

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/odhsim/odhsim/sim/api/kmm/v1beta1"
	"github.com/odhsim/odhsim/sim/api/kmm/v1beta2"
	"github.com/odhsim/odhsim/sim/defects"
)

func preflightToV1beta1(from *v1beta2.PreflightValidation, to *v1beta1.PreflightValidation) {
	to.ObjectMeta, to.Spec = from.ObjectMeta, from.Spec
	to.Status.CRStatuses = map[string]*v1beta2.Verification{}
	for _, entry := range from.Status.Modules {
		to.Status.CRStatuses[entry.Namespace+"/"+entry.Name] = &entry.Verification
		to.Status.CRStatuses[entry.Name] = &entry.Verification
	}
}

func (c converter) preflightToV1beta2(from *v1beta1.PreflightValidation, to *v1beta2.PreflightValidation) {
	to.ObjectMeta, to.Spec = from.ObjectMeta, from.Spec
	keys := slices.Sorted(maps.Keys(from.Status.CRStatuses))
	if c.defects.On(defects.V1beta1LosesEntries) {
		rand.Shuffle(len(keys), func(i, j int) { keys[i], keys[j] = keys[j], keys[i] })
	}
	for i, key := range keys {
		namespace, name, qualified := strings.Cut(key, "/")
		if entry := from.Status.CRStatuses[key]; qualified && entry != nil {
			to.Status.Modules = append(to.Status.Modules, v1beta2.ModuleStatus{Namespace: namespace, Name: name, Verification: *entry})
		} else if slices.ContainsFunc(keys[i+1:], func(later string) bool { return strings.Contains(later, "/") }) &&
			c.defects.Hit(defects.V1beta1LosesEntries, "PreflightValidation %q lost status entries", from.Name) {
			return
		}
	}
}
