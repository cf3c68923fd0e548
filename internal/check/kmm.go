package check

import (
	"fmt"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/fieldpath"
	"github.com/odhsim/odhsim/internal/manifest"
	"github.com/odhsim/odhsim/internal/release"
	"github.com/odhsim/odhsim/internal/schemas"
)

// kmmPackage is the name of KMM in OLM's catalogues, and the start of the name of each of its ClusterServiceVersions.
const kmmPackage = "kernel-module-management"

// A KMMChoice is the release of KMM that an input is judged by. It is empty for an input that has nothing of KMM's.
type KMMChoice struct {
	// Name is what --kmm takes.
	Name   string
	reason string
}

// String says which release it is, and why.
func (c KMMChoice) String() string { return fmt.Sprintf("KMM %s, since %s", c.Name, c.reason) }

func isPreflight(obj manifest.Object) bool {
	return kindOf(obj) == api.PreflightValidation.GroupKind() || kindOf(obj) == api.PreflightValidationOCP.GroupKind()
}

// ChooseKMM returns the release of KMM for an input. The flag is the value of --kmm, if it was given.
func ChooseKMM(input Input, flag string) (KMMChoice, error) {
	named, err := release.KMMNamed(flag)
	if err != nil {
		return KMMChoice{}, err
	}
	objects := slices.DeleteFunc(input.Present(), func(obj manifest.Object) bool { return kindOf(obj).Group != api.Module.Group })
	if len(objects) == 0 {
		return KMMChoice{}, nil
	}
	if flag != "" {
		return KMMChoice{Name: named.Name, reason: "--kmm names it"}, nil
	}
	// The last Subscription is what applying them all would leave.
	for _, obj := range slices.Backward(slices.Concat(input.Old, input.Present())) {
		if kindOf(obj) == api.Subscription.GroupKind() && api.Text(obj.Unstructured, "spec", "name") == kmmPackage {
			return followKMMSubscription(obj), nil
		}
	}
	return bestFittingKMM(objects)
}

// followKMMSubscription finds what OLM would install. With automatic approval it upgrades past the startingCSV at once.
func followKMMSubscription(subscription manifest.Object) KMMChoice {
	pinned := api.Text(subscription.Unstructured, "spec", "startingCSV")
	if pinned != "" && api.Text(subscription.Unstructured, "spec", "installPlanApproval") == "Manual" {
		held := release.KMMFor(strings.TrimPrefix(pinned, kmmPackage+"."))
		return KMMChoice{Name: held.Name, reason: "its Subscription is held at " + pinned + " by manual approval"}
	}
	channel := api.Text(subscription.Unstructured, "spec", "channel")
	named, err := release.VersionInChannel(channel)
	if err == nil {
		return KMMChoice{Name: release.KMMFor(named.String()).Name, reason: fmt.Sprintf("its Subscription follows channel %q", channel)}
	}
	return KMMChoice{Name: release.NewestKMM().Name, reason: "its Subscription leads to the newest"}
}

// bestFittingKMM returns the release whose schemas know the most of the objects' fields. Of several it is the oldest.
func bestFittingKMM(objects []manifest.Object) (KMMChoice, error) {
	var fits []int
	for _, candidate := range release.KMMs() {
		crds, err := candidate.CRDs()
		if err != nil {
			return KMMChoice{}, err
		}
		total := 0
		for _, obj := range objects {
			total += fitAmong(crds, obj)
		}
		fits = append(fits, total)
	}
	best := release.KMMs()[slices.Index(fits, slices.Max(fits))]
	if slices.Max(fits) == slices.Min(fits) {
		return KMMChoice{Name: best.Name, reason: "it is the default, and the input has no Subscription to KMM"}, nil
	}
	return KMMChoice{Name: best.Name, reason: "the manifests have its fields"}, nil
}

func fitAmong(crds []*apiextensionsv1.CustomResourceDefinition, obj manifest.Object) int {
	for _, crd := range crds {
		if crd.Spec.Names.Kind == obj.GetKind() {
			// The versions of each kind have the same spec.
			return fitOf(crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"], obj.Object["spec"])
		}
	}
	return 0
}

// fitOf counts the fields of a value that a schema declares, less those that it requires in vain. A mapping counts only by
// what is in it, since one release may declare it where another keeps it as it is.
func fitOf(schema apiextensionsv1.JSONSchemaProps, value any) int {
	written, isMapping := value.(schemas.Fields)
	if !isMapping {
		return 1
	}
	fit := 0
	for name, field := range schema.Properties {
		if written[name] != nil {
			fit += fitOf(field, written[name])
		}
	}
	if len(schema.Properties) == 0 {
		return 1
	}
	for _, name := range schema.Required {
		if written[name] == nil {
			fit--
		}
	}
	return fit
}

// otherKMMsField says which release of KMM has a field that the chosen one lacks, or returns "".
func otherKMMsField(kind string, path fieldpath.Path) string {
	if len(path) != 2 {
		return ""
	}
	for _, candidate := range release.KMMs() {
		// The descriptions are tested, so there is no error.
		crds, _ := candidate.CRDs()
		for _, crd := range crds {
			_, has := crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties[path[0]].Properties[path[1]]
			if has && crd.Spec.Names.Kind == kind {
				return fmt.Sprintf("only %s has it", candidate)
			}
		}
	}
	return ""
}
