package platform

import (
	"context"
	"slices"

	"github.com/odhsim/odhsim/internal/release"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/api/common"
	"github.com/odhsim/odhsim/internal/defects"
	"github.com/odhsim/odhsim/internal/reference/engine"
)

const (
	legacyFinalizer = "datasciencecluster.opendatahub.io/finalizer"
	stateField      = "managementState"
)

// needsDomain lists the kinds whose spec carries the gateway's domain.
var needsDomain = []string{"Dashboard", "ModelRegistry"}

// dscController keeps one object for each component that the DataScienceCluster enables, and gathers their status.
func dscController(r *release.Release) *engine.Controller {
	return &engine.Controller{
		Kind:       api.DataScienceCluster,
		Dependents: []string{componentsReady},
		Owns:       componentKinds(r),
		Watches:    []engine.Watch{{Kind: api.DSCInitialization, Changes: engine.Edited}, {Kind: api.GatewayConfig}},
		Run:        reconcileDSC,
	}
}

func componentKinds(r *release.Release) []schema.GroupVersionKind {
	var kinds []schema.GroupVersionKind
	for _, component := range r.Components {
		kinds = append(kinds, component.GVK())
	}
	return kinds
}

func reconcileDSC(ctx context.Context, p *engine.Pass) error {
	dsc := p.Object.DeepCopy()
	hadFinalizer := controllerutil.RemoveFinalizer(dsc, legacyFinalizer)
	if hadFinalizer {
		if err := p.Client.Update(ctx, dsc); err != nil {
			return err
		}
	}
	dsci, err := p.DSCI(ctx)
	if err != nil {
		return err
	}
	if dsci == nil {
		p.Defects.Hit(defects.WrongKindInMessage, "there is no DSCInitialization")
		return engine.TerminalErrorf("failed to get a valid DataScienceCluster instance, %s", engine.ErrNoDSCI)
	}
	if err := gatherStatus(ctx, p); err != nil {
		return err
	}
	return applyComponents(ctx, p)
}

func applyComponents(ctx context.Context, p *engine.Pass) error {
	domain, whyNoDomain, err := gatewayDomain(ctx, p)
	if err != nil {
		return err
	}
	var objects []*unstructured.Unstructured
	var blocked []string
	for _, component := range p.Release.Components.Kinds() {
		state := stateOf(p.Object, component)
		if state == common.Removed {
			continue
		}
		spec := specOf(p.Object, component)
		if slices.Contains(needsDomain, component.Kind) {
			if domain == "" {
				blocked = append(blocked, "gateway domain is missing for "+component.Kind+
					"; the Data Science Gateway may not be ready yet—"+
					"check that GatewayConfig exists and its status reports a domain: "+whyNoDomain)
				p.Keep(api.Object(component.GVK(), "", component.ObjectName()))
				continue
			}
			spec["gateway"] = engine.Fields{"domain": domain}
		}
		obj := engine.Object(component.GVK(), "", component.ObjectName(), engine.Fields{"spec": spec})
		obj.SetAnnotations(map[string]string{"component.opendatahub.io/management-state": string(state)})
		objects = append(objects, obj)
	}
	if len(blocked) == 0 {
		return p.Apply(ctx, objects...)
	}
	if p.Defects.Hit(defects.GatewayBlocksAll, "no component is applied or removed: %s", whyNoDomain) {
		return engine.JoinFailures(blocked)
	}
	if err := p.Apply(ctx, objects...); err != nil {
		return err
	}
	// The engine deletes leftovers only after a pass that succeeds, and this one is about to fail.
	if err := p.DeleteUnapplied(ctx, componentKinds(p.Release)...); err != nil {
		return err
	}
	return engine.JoinFailures(blocked)
}

// gatewayDomain returns the domain, or why there is none.
func gatewayDomain(ctx context.Context, p *engine.Pass) (domain, cause string, err error) {
	config, err := p.Singleton(ctx, api.GatewayConfig)
	if config == nil {
		return "", "GatewayConfig not found", err
	}
	return api.Text(config, "status", "domain"), "GatewayConfig.Status.Domain is empty", nil
}

func stanza(dsc *unstructured.Unstructured, path ...string) engine.Fields {
	fields, found, _ := unstructured.NestedMap(dsc.Object, append([]string{"spec", "components"}, path...)...)
	if !found {
		return engine.Fields{}
	}
	return fields
}

func stateAt(dsc *unstructured.Unstructured, path ...string) common.ManagementState {
	state, _ := stanza(dsc, path...)[stateField].(string)
	if state != "" {
		return common.ManagementState(state)
	}
	return common.Removed
}

// stateOf returns Removed for a component that is off, whether or not it says so.
func stateOf(dsc *unstructured.Unstructured, component api.Component) common.ManagementState {
	if component.Key != "" {
		return stateAt(dsc, component.Key)
	}
	// The two components that have no key of their own follow KServe.
	kserve := stateAt(dsc, "kserve")
	if kserve != common.Managed || component.Kind == "ModelController" {
		return kserve
	}
	return stateAt(dsc, "kserve", "modelsAsService")
}

func specOf(dsc *unstructured.Unstructured, component api.Component) engine.Fields {
	switch component.Kind {
	case "ModelController":
		return engine.Fields{
			"kserve":        engine.Fields{stateField: common.Managed, "nim": stanza(dsc, "kserve", "nim")},
			"modelRegistry": engine.Fields{stateField: stateAt(dsc, "modelregistry")},
		}
	case "ModelsAsService":
		return engine.Fields{"gatewayRef": engine.Fields{"namespace": engine.IngressNamespace, "name": "maas-default-gateway"}}
	case "Kueue":
		return stanza(dsc, component.Key)
	}
	spec := stanza(dsc, component.Key)
	delete(spec, stateField)
	return spec
}
