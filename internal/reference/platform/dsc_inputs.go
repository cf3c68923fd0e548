package platform

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/api/common"
	"github.com/odhsim/odhsim/internal/reference/engine"
	"github.com/odhsim/odhsim/internal/release"
)

// A draft is the spec of a component's object in the making, with what it is made from.
type draft struct {
	spec      engine.Fields
	component release.Component
	dsc       *unstructured.Unstructured
	flavour   api.Flavour
	// domain is the gateway's, or empty.
	domain string
}

const requiredDomain = "required-domain"

// inputs are the changes to a spec that a release's description can choose.
var inputs = map[string]func(draft){
	"own-state":              addOwnState,
	requiredDomain:           addDomain,
	"domain-if-known":        addDomain,
	"serving-states":         addServingStates,
	"usual-maas-gateway":     func(d draft) { d.spec["gatewayRef"] = usualMaaSGateway() },
	"chosen-maas-gateway":    addChosenMaaSGateway,
	"without-maas":           func(d draft) { delete(d.spec, "modelsAsService") },
	"maas-from-kserve":       addMaaSFromKserve,
	"dashboard-neighbours":   addDashboardNeighbours,
	"workbench-surroundings": addWorkbenchSurroundings,
	"mlflow-gateway":         addMLflowGateway,
	"evaluation-defaults":    addEvaluationDefaults,
}

// checkInputs refuses a description that names an input which does not exist.
func checkInputs(r *release.Release) error {
	for _, component := range r.Components {
		for _, name := range component.Inputs {
			if inputs[name] == nil {
				return fmt.Errorf("the description of %s names an unknown input %q", component.Kind, name)
			}
		}
	}
	return nil
}

func needsDomain(component release.Component) bool {
	return slices.Contains(component.Inputs, requiredDomain)
}

// objectOf returns the object that an enabled component should have.
func objectOf(p *engine.Pass, component release.Component, domain string) *unstructured.Unstructured {
	obj := engine.Object(component.GVK(), "", component.ObjectName(), engine.Fields{"spec": specOf(p, component, domain)})
	obj.SetAnnotations(map[string]string{"component.opendatahub.io/management-state": string(component.StateIn(p.Object))})
	return obj
}

func specOf(p *engine.Pass, component release.Component, domain string) engine.Fields {
	spec := stanza(p.Object, component.Key)
	delete(spec, stateField)
	for _, name := range component.Inputs {
		inputs[name](draft{spec: spec, component: component, dsc: p.Object, flavour: p.Flavour, domain: domain})
	}
	return spec
}

// stanza returns a copy of what is at a path below spec.components.
func stanza(dsc *unstructured.Unstructured, path ...string) engine.Fields {
	fields, found, _ := unstructured.NestedMap(dsc.Object, append([]string{"spec", "components"}, path...)...)
	if !found {
		return engine.Fields{}
	}
	return fields
}

func stateAt(dsc *unstructured.Unstructured, path ...string) common.ManagementState {
	state, _ := stanza(dsc, path...)[stateField].(string)
	return cmp.Or(common.ManagementState(state), common.Removed)
}

func addOwnState(d draft) { d.spec[stateField] = d.component.StateIn(d.dsc) }

func addDomain(d draft) {
	if d.domain != "" {
		d.spec["gateway"] = engine.Fields{"domain": d.domain}
	}
}

// addEvaluationDefaults gives TrustyAI's CRD the place to fill them in, which the stanza may lack.
func addEvaluationDefaults(d draft) {
	if d.spec["eval"] == nil {
		d.spec["eval"] = engine.Fields{"lmeval": engine.Fields{}}
	}
}

func addServingStates(d draft) {
	kserve := engine.Fields{stateField: common.Managed, "nim": stanza(d.dsc, "kserve", "nim")}
	if wva := stanza(d.dsc, "kserve", "wva"); len(wva) > 0 {
		kserve["wva"] = wva
	}
	d.spec["kserve"] = kserve
	d.spec["modelRegistry"] = engine.Fields{stateField: stateAt(d.dsc, "modelregistry")}
}

func usualMaaSGateway() engine.Fields {
	return engine.Fields{"namespace": engine.IngressNamespace, "name": "maas-default-gateway"}
}

func addChosenMaaSGateway(d draft) {
	gateway := stanza(d.dsc, "kserve", "modelsAsService", "gateway")
	maps.DeleteFunc(gateway, func(_ string, value any) bool { return value == "" })
	if len(gateway) == 0 {
		gateway = usualMaaSGateway()
	}
	d.spec["gateway"] = gateway
}

// addMaaSFromKserve lets the old place of models as a service decide, unless the new one has a state.
func addMaaSFromKserve(d draft) {
	state, _, _ := unstructured.NestedString(d.spec, "modelsAsAService", stateField)
	if state == "" && stateAt(d.dsc, "kserve") == common.Managed {
		d.spec["modelsAsAService"] = engine.Fields{stateField: string(stateAt(d.dsc, "kserve", "modelsAsService"))}
	}
}

func addDashboardNeighbours(d draft) {
	neighbours := engine.Fields{}
	for _, key := range []string{"aipipelines", "mlflowoperator", "modelregistry", "trustyai"} {
		neighbours[key] = engine.Fields{stateField: stateAt(d.dsc, key)}
	}
	d.spec["components"] = neighbours
	d.spec["deploymentMode"] = "Standalone"
}

func addWorkbenchSurroundings(d draft) {
	d.spec["mlflowEnabled"] = stateAt(d.dsc, "mlflowoperator") == common.Managed
	d.spec["gatewayDomain"] = d.domain
	d.spec["platform"] = "OpenDataHub"
	if d.flavour.Product == api.RHOAI.Product {
		d.spec["platform"] = "SelfManagedRhoai"
	}
}

// addMLflowGateway overrides the stanza's own settings, which the operator does not pass on.
func addMLflowGateway(d draft) {
	delete(d.spec, "gateway")
	d.spec["gatewayName"] = gatewayName
	d.spec["sectionTitle"] = "OpenShift Open Data Hub"
	if d.flavour.Product == api.RHOAI.Product {
		d.spec["sectionTitle"] = "OpenShift Self Managed Services"
	}
}
