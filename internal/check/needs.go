package check

import (
	"slices"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/fieldpath"
	"github.com/odhsim/odhsim/internal/manifest"
	"github.com/odhsim/odhsim/internal/release"
	"github.com/odhsim/odhsim/internal/schemas"
)

// This file tells which releases some manifests are written for, where the repository does not say.

// needsOf returns what the objects need of a release, leaving out what none has, since that is a mistake in any.
func needsOf(objects []manifest.Object) []release.Trait {
	var needs []release.Trait
	has := func(capability release.Capability) release.Trait {
		return func(r *release.Release) bool { return r.Has(capability) }
	}
	for _, obj := range objects {
		switch {
		case isAmong(kindOf(obj), dashboardProfiles):
			needs = append(needs, has("dashboard-profiles"))
		case obj.GetAnnotations()[deploymentMode] == "Serverless":
			needs = append(needs, func(r *release.Release) bool { return r.Version.Major < 3 })
		case kindOf(obj) == api.LLMInferenceService.Kind.GroupKind():
			needs = append(needs, servesVersion(obj.GroupVersionKind()))
		case isAmong(kindOf(obj), api.InScope):
			needs = append(needs, func(r *release.Release) bool { return r.Schema(obj.GroupVersionKind()) != nil })
			needs = append(needs, fieldsNeeded(obj, fieldpath.Path{"spec"})...)
		}
		if isDataScienceCluster(obj) && api.Text(obj.Unstructured, "spec", "components", "kueue", "managementState") == "Managed" {
			needs = append(needs, has("kueue-managed"))
		}
	}
	return slices.DeleteFunc(needs, func(need release.Trait) bool { return !slices.ContainsFunc(release.All(), need) })
}

func isDataScienceCluster(obj manifest.Object) bool {
	return kindOf(obj) == api.DataScienceCluster.GroupKind()
}

// fieldsNeeded goes as deep as a component's own settings, which is where releases differ.
func fieldsNeeded(obj manifest.Object, path fieldpath.Path) []release.Trait {
	const deepest = 4
	needs := []release.Trait{func(r *release.Release) bool { return r.Keeps(kindOf(obj), path) }}
	fields, isMapping := path.In(obj.Object).(schemas.Fields)
	if !isMapping || len(path) == deepest {
		return needs
	}
	for key := range fields {
		needs = append(needs, fieldsNeeded(obj, path.Child(key))...)
	}
	return needs
}

// misfits counts the needs that a release does not meet.
func misfits(r *release.Release, needs []release.Trait) int {
	count := 0
	for _, has := range needs {
		if !has(r) {
			count++
		}
	}
	return count
}

// bestFit returns the newest of the general releases that meet the most needs.
func bestFit(needs []release.Trait) *release.Release {
	best := release.Newest()
	for _, r := range slices.Backward(release.All()) {
		if r.General() && misfits(r, needs) < misfits(best, needs) {
			best = r
		}
	}
	return best
}
