package check

import (
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"golang.org/x/text/unicode/norm"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/kinds"
	"github.com/odhsim/odhsim/internal/manifest"
	"github.com/odhsim/odhsim/internal/release"
)

var (
	dashboardProfile = api.Kind("dashboard.opendatahub.io/v1alpha1", "HardwareProfile")
	// dashboardProfiles are the old kinds of profile. That the operator refuses them is worth knowing.
	dashboardProfiles = []schema.GroupVersionKind{dashboardProfile, api.Kind("dashboard.opendatahub.io/v1", "AcceleratorProfile")}
	serviceKinds      = []schema.GroupVersionKind{api.Auth, api.GatewayConfig, api.Monitoring}

	// mainKinds are those whose misspellings are looked for in any group, in their stored versions.
	mainKinds = slices.Concat(
		api.InScope,
		[]schema.GroupVersionKind{api.Notebook.Kind, api.InferenceService.Kind, api.LLMInferenceService.Kind},
		[]schema.GroupVersionKind{api.PreflightValidationOCP},
		dashboardProfiles,
	)
)

func kindOf(obj manifest.Object) schema.GroupKind { return obj.GroupVersionKind().GroupKind() }

func isAmong(kind schema.GroupKind, all []schema.GroupVersionKind) bool {
	return slices.ContainsFunc(all, func(other schema.GroupVersionKind) bool { return other.GroupKind() == kind })
}

func judged(obj manifest.Object) bool { return judgedKind(kindOf(obj)) }

func judgedKind(kind schema.GroupKind) bool {
	if kind.Group == api.ComponentGroup.Group {
		return slices.ContainsFunc(release.EveryComponent(), func(component api.Component) bool { return component.Kind == kind.Kind })
	}
	return isAmong(kind, mainKinds) || isAmong(kind, serviceKinds) || kinds.Has(kind)
}

// isPlatform reports whether an object is one of the two that configure the platform.
func isPlatform(obj manifest.Object) bool {
	return kindOf(obj) == api.DSCInitialization.GroupKind() || kindOf(obj) == api.DataScienceCluster.GroupKind()
}

// definedKind returns the kind that a CRD defines.
func definedKind(crd manifest.Object) schema.GroupKind {
	return schema.GroupKind{Group: api.Text(crd.Unstructured, "spec", "group"), Kind: api.Text(crd.Unstructured, "spec", "names", "kind")}
}

func isWorkload(obj manifest.Object) bool {
	_, found := api.WorkloadOf(kindOf(obj))
	return found
}

// worthJudging reports whether any of the objects is of a judged kind, or was meant to be.
func worthJudging(objects []manifest.Object) bool {
	return slices.ContainsFunc(objects, judged) || len(misspeltKinds(objects)) > 0
}

// A spelling is an apiVersion and a kind as they are written, which need not parse.
type spelling struct{ apiVersion, kind string }

func spellingOf(obj manifest.Object) spelling {
	return spelling{apiVersion: obj.GetAPIVersion(), kind: obj.GetKind()}
}

// group also finds the group of an apiVersion that lacks its version.
func (s spelling) group() string {
	group, _, hasVersion := strings.Cut(s.apiVersion, "/")
	if !hasVersion && !strings.Contains(group, ".") {
		return ""
	}
	return group
}

// misspeltKinds returns the judged kind that each wrong spelling stands for. A kind that the objects define is not wrong.
func misspeltKinds(objects []manifest.Object) map[spelling]schema.GroupVersionKind {
	defined := map[schema.GroupKind]bool{}
	suspects := map[spelling]bool{}
	for _, obj := range objects {
		if kindOf(obj) == api.CRD.GroupKind() {
			defined[definedKind(obj)] = true
		}
		if !judged(obj) {
			suspects[spellingOf(obj)] = true
		}
	}
	misspelt := map[spelling]schema.GroupVersionKind{}
	for written := range suspects {
		meant, found := nearestKind(written)
		if found && !defined[api.Kind(written.apiVersion, written.kind).GroupKind()] {
			misspelt[written] = meant
		}
	}
	return misspelt
}

// maxSlips is how many letters may be wrong in a name. The nearest real neighbour, PreflightValidationOCP, differs by three.
const maxSlips = 2

// nearestKind returns the judged kind that was most likely meant, if any was.
func nearestKind(written spelling) (schema.GroupVersionKind, bool) {
	// Full-width letters look like the right ones.
	written.apiVersion = norm.NFKC.String(written.apiVersion)
	written.kind = norm.NFKC.String(written.kind)
	group := strings.ToLower(written.group())
	var candidates []schema.GroupVersionKind
	for _, kind := range mainKinds {
		if mistakenFor(kind, group, written.kind) {
			candidates = append(candidates, kind)
		}
	}
	// The other kinds have too many real neighbours for a guess at their group.
	for _, kind := range kinds.All() {
		if kind.Group == written.group() && slips(kind.Kind, written.kind) <= maxSlips {
			candidates = append(candidates, kind.WithVersion(kinds.Describe(kind).Versions[0].Name))
		}
	}
	if len(candidates) == 0 {
		return schema.GroupVersionKind{}, false
	}
	return slices.MinFunc(candidates, func(a, b schema.GroupVersionKind) int {
		byKind := slips(a.Kind, written.kind) - slips(b.Kind, written.kind)
		if byKind != 0 || group == "" {
			return byKind
		}
		return slips(a.Group, group) - slips(b.Group, group)
	}), true
}

func mistakenFor(right schema.GroupVersionKind, group, kind string) bool {
	groupIsNear := slips(group, right.Group) <= maxSlips || withoutLastLabel(group) == withoutLastLabel(right.Group)
	// A group that is named after a kind has no other.
	ownGroupPrefix := strings.ToLower(right.Kind) + "."
	switch {
	case strings.EqualFold(kind, right.Kind):
		// Other projects have kinds of the same names, so the group must point to this one, or be missing.
		return groupIsNear || group == "" || domain(group) == domain(right.Group) ||
			strings.HasPrefix(right.Group, ownGroupPrefix) && strings.HasPrefix(group, ownGroupPrefix)
	case slips(kind, right.Kind) <= maxSlips:
		return groupIsNear
	}
	return group == right.Group && strings.HasPrefix(group, ownGroupPrefix) && kind != right.Kind+"List"
}

// slips counts the letters by which two names differ, apart from their case.
func slips(a, b string) int {
	// No name that we compare with is this long, and the time grows with the length.
	const longest = 100
	if len(a) > longest || len(b) > longest {
		return longest
	}
	return levenshtein.ComputeDistance(strings.ToLower(a), strings.ToLower(b))
}

func withoutLastLabel(group string) string {
	end := strings.LastIndex(group, ".")
	if end < 0 {
		return group
	}
	return group[:end]
}

// domain returns a group's last two labels.
func domain(group string) string {
	labels := strings.Split(group, ".")
	return strings.Join(labels[max(0, len(labels)-2):], ".")
}
