package release

import (
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/api/common"
)

// A Component is a part of the platform: what any client sees of it, and what the reference does for it.
type Component struct {
	api.Component
	// Label is the component's name in its operands' labels.
	Label string `json:"label"`
	// ProductName, if set, is both its label and its one Deployment in the flavour rhoai.
	ProductName string `json:"productName"`
	// NoPartOf leaves the label app.kubernetes.io/part-of off the operands.
	NoPartOf    bool      `json:"noPartOf"`
	Deployments []string  `json:"deployments"`
	Ships       []Shipped `json:"ships"`
	// Selects are labels in the selectors of its Deployments that earlier releases did not have there.
	Selects map[string]string `json:"selects"`
	// NoAlertRules is true if the operator has no alerting rules for it.
	NoAlertRules bool `json:"noAlertRules"`
	// Steps name the reference's steps for it, in order.
	Steps []string `json:"steps"`
	// Preconditions name steps that all run ahead of the others, and are reported together in DependenciesAvailable.
	Preconditions []string `json:"preconditions"`
	// Inputs name what the reference adds to the component's stanza, or changes in it, to make the spec of its object.
	Inputs []string `json:"inputs"`
	// Follows gives the dotted paths of stanzas. A component that has no state of its own is Managed if they all are.
	Follows []string `json:"follows"`
	// Replaces is the key of a stanza that the schema still has, and that nothing acts on any more.
	Replaces string `json:"replaces"`
	// Advice lists the conditions that the DataScienceCluster repeats, and that have no say in its readiness.
	Advice []string `json:"advice"`
	Parts  []Part   `json:"parts"`
	// Module is true if an operator of its own, in a pod, reconciles the component's object.
	Module bool `json:"module"`
	// Admits lists the kinds of workload whose webhooks come and go with the module.
	Admits []string `json:"admits"`
	// RunLevel orders the components, lowest first.
	RunLevel int `json:"runLevel"`
	// Webhooks names those of the release's webhooks that a module's own programs serve.
	Webhooks []string `json:"webhooks"`
	// Replaced is set by Release.Replacing.
	Replaced bool `json:"-"`
}

// A Part of a component has a state of its own.
type Part struct {
	// Key is the dotted path of its stanza, in the spec of the component's object.
	Key        string `json:"key"`
	Deployment string `json:"deployment"`
	// Condition, if set, reports it on the component's object and on the DataScienceCluster.
	Condition string `json:"condition"`
}

// StateIn returns the component's state in a DataScienceCluster. It is Removed if the component is off, whether or not it says so.
func (c Component) StateIn(dsc *unstructured.Unstructured) common.ManagementState {
	stateAt := func(path string) common.ManagementState {
		return common.ManagementState(api.Text(dsc, strings.Split("spec.components."+path+".managementState", ".")...))
	}
	if own := stateAt(c.Key); own != "" {
		return own
	}
	isOff := func(path string) bool { return stateAt(path) != common.Managed }
	if len(c.Follows) == 0 || slices.ContainsFunc(c.Follows, isOff) {
		return common.Removed
	}
	return common.Managed
}

// Shipped is an upstream project that a component reports in its status.
type Shipped struct {
	Name    string `json:"name"`
	Version string `json:"version,omitempty"`
	RepoURL string `json:"repoUrl,omitempty"`
}

// Components are written as a map by kind, so that a later description can change one.
type Components []Component

// UnmarshalJSON puts them in order of name.
func (all *Components) UnmarshalJSON(data []byte) error {
	var byKind map[string]Component
	if err := yaml.UnmarshalStrict(data, &byKind); err != nil {
		return err
	}
	for kind, component := range byKind {
		component.Kind = kind
		*all = append(*all, component)
	}
	all.sort()
	return nil
}

func (all Components) sort() {
	slices.SortFunc(all, func(a, b Component) int { return strings.Compare(a.Name(), b.Name()) })
}

// Kinds returns what a client sees of each.
func (all Components) Kinds() []api.Component {
	var kinds []api.Component
	for _, component := range all {
		kinds = append(kinds, component.Component)
	}
	return kinds
}

// EveryComponent returns the components of all the releases, each kind once.
func EveryComponent() []api.Component {
	var every []api.Component
	for _, r := range All() {
		for _, component := range r.Components {
			if !slices.ContainsFunc(every, func(other api.Component) bool { return other.Kind == component.Kind }) {
				every = append(every, component.Component)
			}
		}
	}
	return every
}

// WithComponentsOf returns the release as it would be with the components of a newer operator's CRDs. A stanza counts if
// one of the CRDs is a component kind of the same name.
func (r *Release) WithComponentsOf(crds []*apiextensionsv1.CustomResourceDefinition) *Release {
	stanzas := map[string]apiextensionsv1.JSONSchemaProps{}
	for _, crd := range crds {
		if schema := schemaOf(crd, api.DataScienceCluster); schema != nil {
			stanzas = schema.Properties["spec"].Properties["components"].Properties
		}
	}
	newer := *r
	newer.builds = nil
	newer.Components = slices.DeleteFunc(slices.Clone(r.Components), func(known Component) bool {
		_, kept := stanzas[known.Key]
		return known.Key != "" && !kept
	})
	for _, crd := range crds {
		added := api.Component{Kind: crd.Spec.Names.Kind, Plural: crd.Spec.Names.Plural}
		added.Key = added.Name()
		_, hasStanza := stanzas[added.Key]
		known := slices.ContainsFunc(newer.Components, func(other Component) bool { return other.Kind == added.Kind })
		if crd.Spec.Group == api.ComponentGroup.Group && hasStanza && !known {
			newer.Components = append(newer.Components, Component{Component: added})
		}
	}
	newer.Components.sort()
	return &newer
}
