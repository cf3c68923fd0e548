package check

import (
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/fieldpath"
	"github.com/odhsim/odhsim/internal/kinds"
	"github.com/odhsim/odhsim/internal/openshift"
	"github.com/odhsim/odhsim/internal/release"
)

// This file works out how a finding depends on the release. Each trait here is that of accepting what was refused.

func keepsField(kind schema.GroupKind, path fieldpath.Path) release.Trait {
	description := kinds.Describe(kind)
	if description != nil {
		return func(r *release.Release) bool {
			described := description.SchemaIn(r)
			return described != nil && described.HasField(path.String())
		}
	}
	_, workload := api.WorkloadOf(kind)
	if !workload {
		return func(r *release.Release) bool { return r.Keeps(kind, path) }
	}
	return func(r *release.Release) bool {
		return slices.ContainsFunc(workloadVersions(r, kind), func(version apiextensionsv1.CustomResourceDefinitionVersion) bool {
			return release.FieldBelow(version.Schema.OpenAPIV3Schema, path) != nil
		})
	}
}

func servesVersion(kind schema.GroupVersionKind) release.Trait {
	return func(r *release.Release) bool {
		description := kinds.Describe(kind.GroupKind())
		if description != nil {
			return slices.Contains(description.VersionsIn(r), kind.Version)
		}
		standIn, found := openshift.APINamed(kind.GroupKind().String())
		if !found {
			return r.Schema(kind) != nil
		}
		crd := standIn.CRDIn(r)
		return crd != nil && apihelpers.HasServedCRDVersion(crd, kind.Version)
	}
}

// workloadCRDs holds each closed CRD that has been asked for, since one has thousands of fields to assemble.
var workloadCRDs sync.Map

func workloadVersions(r *release.Release, kind schema.GroupKind) []apiextensionsv1.CustomResourceDefinitionVersion {
	key := r.Name + " " + kind.String()
	cached, found := workloadCRDs.Load(key)
	if found {
		versions, _ := cached.([]apiextensionsv1.CustomResourceDefinitionVersion)
		return versions
	}
	crd := openshift.MustAPI(kind.String()).CRDIn(r)
	if crd == nil {
		return nil
	}
	versions := openshift.EnforcedCRD(crd).Spec.Versions
	workloadCRDs.Store(key, versions)
	return versions
}

// history says when something that a release lacks came or went. It is empty if the release has it, or none does.
func history(r *release.Release, has release.Trait) string {
	if has(r) {
		return ""
	}
	arrival := r.Arrival(has)
	if arrival != nil {
		return "exists from " + arrival.Name
	}
	departure := r.Departure(has)
	if departure != nil {
		return "removed in " + departure.Name
	}
	return ""
}

// mayHave reports whether the input's own release could have something that the one standing in for it lacks.
// It could if no release that we know has it, or if its other neighbour does: 3.2 may have CodeFlare, but has no ogx.
func (c Choice) mayHave(has release.Trait) bool {
	if !c.standsIn {
		return false
	}
	all := release.All()
	if c.own == nil || !slices.ContainsFunc(all, has) {
		return true
	}
	position := slices.IndexFunc(all, func(r *release.Release) bool { return r.Name == c.Release.Name })
	neighbour := position + 1
	if c.own.LT(c.Release.Version) {
		neighbour = position - 1
	}
	return neighbour >= 0 && neighbour < len(all) && has(all[neighbour])
}

// platformDenial captures the name of one of the platform's webhooks in a refusal.
var platformDenial = regexp.MustCompile(`admission webhook "([^"]*\.opendatahub\.io)" denied the request`)

// guardedBy gives the capability behind each denial that only some releases make with the same webhook.
var guardedBy = []struct {
	denial     string
	capability release.Capability
	// admits is set if the capability is that of admitting, and not of denying.
	admits bool
}{
	{denial: "Managed is no longer supported", capability: "kueue-managed", admits: true},
	{denial: "cannot modify DataScienceCluster using v1 API", capability: "v1-write-guard"},
	{denial: "invalid customCABundle", capability: "dsci-validation"},
}

// accepting returns the trait of the releases that do not have the rule behind a refusal, or nil if none is known.
func accepting(r *release.Release, kind schema.GroupVersionKind, at fieldpath.Path, refusal string) release.Trait {
	for _, guard := range guardedBy {
		if strings.Contains(refusal, guard.denial) {
			return func(other *release.Release) bool { return other.Has(guard.capability) == guard.admits }
		}
	}
	denial := platformDenial.FindStringSubmatch(refusal)
	if denial != nil {
		return lacksWebhook(r, denial[1], kind)
	}
	field := r.Field(kind, at)
	if field == nil {
		return nil
	}
	return func(other *release.Release) bool {
		theirs := other.Field(kind, at)
		if theirs == nil {
			theirs = other.Field(other.Stored(kind.GroupKind()), at)
		}
		return theirs != nil && !sameRules(*field, *theirs) && allowsValue(theirs, refusal)
	}
}

// lacksWebhook is nil for the platform's own kinds and for injection, which have a webhook in every release.
func lacksWebhook(r *release.Release, name string, kind schema.GroupVersionKind) release.Trait {
	path := r.Webhooks[name].Path
	if r.Schema(kind) != nil || !strings.HasPrefix(path, "/validate") {
		return nil
	}
	return func(other *release.Release) bool {
		for _, webhook := range other.Webhooks {
			if webhook.Path == path {
				return false
			}
		}
		return true
	}
}

// sameRules leaves out defaults, and the fields below, which have rules of their own.
func sameRules(a, b apiextensionsv1.JSONSchemaProps) bool {
	for _, field := range []*apiextensionsv1.JSONSchemaProps{&a, &b} {
		field.Properties = nil
		field.Default = nil
	}
	return reflect.DeepEqual(a, b)
}

var unsupportedValue = regexp.MustCompile(`Unsupported value: ("[^"]*")`)

// allowsValue is false if the refusal is of a value that this field does not list either.
func allowsValue(field *apiextensionsv1.JSONSchemaProps, refusal string) bool {
	value := unsupportedValue.FindStringSubmatch(refusal)
	if value == nil || field.Enum == nil {
		return true
	}
	return slices.ContainsFunc(field.Enum, func(allowed apiextensionsv1.JSON) bool { return string(allowed.Raw) == value[1] })
}

// ruleHistory says which release has another rule, or is empty.
func ruleHistory(r *release.Release, accepts release.Trait) string {
	if accepts == nil {
		return ""
	}
	var parts []string
	departure := r.Departure(accepts)
	if departure != nil {
		parts = append(parts, "holds from "+departure.Name)
	}
	arrival := r.Arrival(accepts)
	if arrival != nil {
		parts = append(parts, "changes in "+arrival.Name)
	}
	if len(parts) == 0 {
		return ""
	}
	return "this rule " + strings.Join(parts, ", and ")
}

// refusalInDoubt reports whether the input's own release might not make a refusal.
func (c Choice) refusalInDoubt(accepts release.Trait, obj schema.GroupKind, refusal string) bool {
	if accepts != nil && ruleHistory(c.Release, accepts) != "" {
		return c.mayHave(accepts)
	}
	_, workload := api.WorkloadOf(obj)
	return c.standsIn && workload && platformDenial.MatchString(refusal)
}
