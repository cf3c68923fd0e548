// Package release describes the releases of the platform, from the files in fixtures/releases. Nothing else asks which
// release it is: code and scenarios ask a Release for its schemas, components, webhooks and capabilities.
package release

import (
	"fmt"
	"io"
	"regexp"
	"slices"

	"github.com/blang/semver/v4"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/odhsim/odhsim/internal/defects"
)

// A Release is shared by all who ask for it, and must not be changed.
type Release struct {
	// Name is what --release takes. It is the name of the description's folder.
	Name string `json:"-"`
	// Version is that of the operator that the description was taken from.
	Version semver.Version `json:"version"`
	// Flavour is set if the description is of one flavour only. That is then the default.
	Flavour string `json:"flavour"`
	// OpenShift is the oldest version that it supports. The simulator serves the nearest that it can.
	OpenShift string `json:"openshift"`
	// Channels lists, by flavour, the moving channels that lead to it. One such as stable-3.4 names its release itself.
	Channels map[string][]string `json:"channels"`
	// OtherCRDs are served in place of the simulator's open stand-ins for them.
	OtherCRDs []*apiextensionsv1.CustomResourceDefinition `json:"otherCRDs"`
	// Defects are those of the platform that a run on the real program has shown.
	Defects []defects.ID `json:"defects"`
	// Capabilities gives the meaning of each one that the release has.
	Capabilities map[Capability]string `json:"capabilities"`
	// Backports are capabilities that another release describes, and that this one has too.
	Backports []Capability `json:"backports"`
	// Components are in order of name.
	Components Components `json:"components"`
	// Webhooks are by the name that the API server's messages give.
	Webhooks   map[string]Webhook `json:"webhooks"`
	Conversion Conversion         `json:"conversion"`
	// APIs are by the name of the CRD.
	APIs map[string]API `json:"apis"`

	// builds has the release as each flavour builds it. Most are the same Release.
	builds map[string]*Release
	// kmm is nil for the baseline's.
	kmm *KMM
	// edits turn the base CRDs into this release's.
	edits []schemaEdit
	// platformCRDs are those of Open Data Hub, in the ODH flavour. They are built on first use.
	platformCRDs func() []*apiextensionsv1.CustomResourceDefinition
}

// In returns the release as a flavour builds it. The product may branch off later than the community's tag, and then
// behaves otherwise under the same number. An unknown flavour changes nothing.
func (r *Release) In(flavour string) *Release {
	build, known := r.builds[flavour]
	if !known {
		return r
	}
	return build.WithKMM(r.KMM())
}

// A Capability is a behaviour that only some releases have. The reference acts on it, and a scenario can ask for it.
type Capability string

// Reconciliation is lacking from a release of which only the schemas, defaults and admission are modelled.
const Reconciliation Capability = "reconciliation"

// Has reports whether the release has a capability. A name that no release has is a mistake in odhsim itself.
func (r *Release) Has(capability Capability) bool {
	_, has := r.Capabilities[capability]
	if has || r.KMM().Capabilities[capability] != "" {
		return true
	}
	err := capability.Validate()
	if err != nil {
		panic(err)
	}
	return false
}

// General reports whether the release is generally available, as opposed to early access.
func (r *Release) General() bool { return len(r.Version.Pre) == 0 }

// HasDefect reports whether the platform has a defect, or the KMM beside it.
func (r *Release) HasDefect(id defects.ID) bool {
	return slices.Contains(r.Defects, id) || slices.Contains(r.KMM().Defects, id)
}

// DefectsAmong returns those of some defects that the release has.
func (r *Release) DefectsAmong(ids []defects.ID) []defects.ID {
	return slices.DeleteFunc(slices.Clone(ids), func(id defects.ID) bool { return !r.HasDefect(id) })
}

// ChooseDefects reads the choice that --defects takes. "known" means the release's own.
func (r *Release) ChooseDefects(choice string) ([]defects.ID, error) {
	chosen, err := defects.Parse(choice)
	if err != nil || choice == "" || choice == "known" {
		return r.DefectsAmong(chosen), err
	}
	for _, id := range chosen {
		if r.HasDefect(id) {
			continue
		}
		lacking := "release " + r.Name
		if isDefectOfKMM(id) {
			lacking = r.KMM().String()
		}
		return nil, fmt.Errorf("%s does not have %s: odhsim releases lists the defects of each", lacking, id)
	}
	return chosen, nil
}

// NewSwitches returns the switches of a reference that plays this release. A defect that it lacks is off for good.
func (r *Release) NewSwitches(on []defects.ID, log io.Writer) *defects.Switches {
	switches := defects.NewSwitches(on, log)
	switches.Exists = r.HasDefect
	return switches
}

// A Webhook is called when an object is created or updated. It mutates if its path starts with /mutate.
type Webhook struct {
	// Path names the reference's handler.
	Path      string   `json:"path"`
	Group     string   `json:"group"`
	Versions  []string `json:"versions"`
	Resources []string `json:"resources"`
	// Exact keeps it from being called for the kind's other versions.
	Exact bool `json:"exact"`
	// Deletions has it called for those too.
	Deletions bool `json:"deletions"`
}

// Conversion says how the DataScienceCluster goes between v1 and v2, and what any kind may lose on the way.
type Conversion struct {
	// Renames gives v2's key for a component that v1 calls otherwise.
	Renames map[string]string `json:"renames"`
	// V2Only lists the components that v1 has no place for, in the order that messages name them. They arrive from v1 as
	// Removed, unless they are in LeftEmpty.
	V2Only    []string `json:"v2Only"`
	LeftEmpty []string `json:"leftEmpty"`
	// Pointers names the fields that are pointers in the operator's Go types. They stay absent, and keep a false.
	Pointers []string `json:"pointers"`
	// InstalledComponents gives the component behind each key of v1's status.installedComponents.
	InstalledComponents map[string]string `json:"installedComponents"`
	// Losses are by kind and version, such as DataScienceCluster/v1.
	Losses map[string][]Loss `json:"losses"`
}

// A Loss is a part of an older version that conversion is allowed to drop.
type Loss struct {
	// Path covers all that is below it.
	Path string `json:"path"`
	// Keys limits the loss to some entries of the map at Path.
	Keys *regexp.Regexp `json:"keys"`
}
