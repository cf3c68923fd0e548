package check

import (
	"regexp"
	"slices"
	"strings"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/manifest"
	"github.com/odhsim/odhsim/internal/reports"
)

// Building a platform and undoing it is most of an input's time, and many overlays leave the platform as their base has it.
// Such twins share one verdict on it, and only their other objects are judged apart.

// platformNamespace matches those in which the operator looks for what it needs.
var platformNamespace = regexp.MustCompile(`^(openshift|redhat-ods|opendatahub|rhoai|rhods|odh|kuadrant|istio|models-as|$)`)

// PlatformKey is the same for inputs whose platforms get the same verdict on the same release. It is empty if that
// cannot be told, or if the input has no platform to judge.
func PlatformKey(input Input) string {
	if len(input.Old) > 0 || !slices.ContainsFunc(input.Objects, isDataScienceCluster) {
		return ""
	}
	var lines []string
	for _, obj := range input.Present() {
		if isPlatform(obj) {
			lines = append(lines, essence(obj))
		}
	}
	if len(lines) > 2 || slices.ContainsFunc(input.Given, isPlatform) {
		return ""
	}
	platform := strings.Join(lines, "\n")
	for _, obj := range input.Present() {
		namespace := obj.GetNamespace()
		if kindOf(obj) == api.Namespace.GroupKind() {
			namespace = obj.GetName()
		}
		isNear := platformNamespace.MatchString(namespace) || strings.Contains(platform, `"`+namespace+`"`) ||
			api.HoldsApplications(obj.Unstructured)
		// An overlay gives its namespace also to the kinds of operators, which have none.
		isOperators := strings.Contains(kindOf(obj).Group, "operator") || strings.HasSuffix(kindOf(obj).Group, ".platform.opendatahub.io")
		comesLater := isWorkload(obj) || kindOf(obj) == api.HardwareProfile.GroupKind()
		if (isNear || isOperators) && !comesLater && !isPlatform(obj) {
			lines = append(lines, essence(obj))
		}
	}
	slices.Sort(lines)
	return api.JSON([]any{lines, input.Partial, input.Guessed})
}

// essence leaves out of one of the platform's own objects the metadata that no verdict depends on.
func essence(obj manifest.Object) string {
	if !isPlatform(obj) {
		return api.JSON(obj.Object)
	}
	copied := obj.DeepCopy()
	copied.SetNamespace("")
	if strings.Contains(api.JSON(copied.Object["metadata"]), "opendatahub.io") {
		return api.JSON(copied.Object)
	}
	labels := copied.GetLabels()
	if labels != nil && len(metavalidation.ValidateLabels(labels, nil)) == 0 {
		copied.SetLabels(nil)
	}
	annotations := copied.GetAnnotations()
	if annotations != nil && len(apivalidation.ValidateAnnotations(annotations, nil)) == 0 {
		copied.SetAnnotations(nil)
	}
	return api.JSON(copied.Object)
}

// WithPlatformGiven returns an input whose platform is there for the other objects, and gets no verdict.
func WithPlatformGiven(input Input) Input {
	others := slices.DeleteFunc(slices.Clone(input.Objects), isPlatform)
	platform := slices.DeleteFunc(slices.Clone(input.Objects), func(obj manifest.Object) bool { return !isPlatform(obj) })
	input.Objects = others
	input.Given = slices.Concat(input.Given, platform)
	return input
}

// AdoptPlatform adds the verdicts that a twin's platform got, each at the place where this input has the same field.
func (r *Report) AdoptPlatform(input Input, twin Report) {
	r.Release = twin.Release
	r.JudgedBy = twin.JudgedBy
	var adopted []reports.Case
	for _, c := range twin.Cases {
		i := slices.IndexFunc(input.Objects, func(obj manifest.Object) bool {
			return isPlatform(obj) && strings.HasPrefix(c.Name, obj.GetKind()+" ")
		})
		if i < 0 {
			continue
		}
		own := newEntry(&input, input.Objects[i])
		c.Suite = own.Suite
		c.Name = own.Name
		c.File = own.File
		c.Line = own.Line
		c.Seconds = 0
		c.Remarks = slices.Clone(c.Remarks)
		for j, remark := range c.Remarks {
			path := strings.FieldsFunc(remark.Field, func(r rune) bool { return strings.ContainsRune(".[]", r) })
			c.Remarks[j].File, c.Remarks[j].Line = input.Locate(input.Objects[i], path...)
		}
		adopted = append(adopted, c)
	}
	r.Cases = append(adopted, r.Cases...)
}
