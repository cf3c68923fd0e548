// Package dsc reconciles the DataScienceCluster: it keeps one object per enabled component, and gathers their status.
package dsc

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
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

// Add adds the controller.
func Add(env *engine.Env) error {
	controller := &engine.Controller{
		Kind: api.DataScienceCluster, Dependents: []string{componentsReady}, Run: run,
		Watches: []engine.Watch{{Kind: api.DSCInitialization, When: engine.Edited}, {Kind: api.GatewayConfig}},
	}
	for _, component := range api.Components {
		controller.Owns = append(controller.Owns, component.GVK())
	}
	return env.Add(controller)
}

func run(ctx context.Context, p *engine.Pass) error {
	if obj := p.Object.DeepCopy(); controllerutil.RemoveFinalizer(obj, legacyFinalizer) {
		if err := p.Client.Update(ctx, obj); err != nil {
			return err
		}
	}
	if dsci, err := p.DSCI(ctx); err != nil {
		return err
	} else if dsci == nil {
		p.Defects.Hit(defects.WrongKindInMessage, "there is no DSCInitialization")
		return engine.Unmetf("failed to get a valid DataScienceCluster instance, %s", engine.ErrNoDSCI)
	}
	if err := gatherStatus(ctx, p); err != nil {
		return err
	}
	return applyComponents(ctx, p)
}

func applyComponents(ctx context.Context, p *engine.Pass) error {
	domain, noDomain, err := gatewayDomain(ctx, p)
	if err != nil {
		return err
	}
	var objects []*unstructured.Unstructured
	var blocked []string
	for _, component := range api.Components {
		state := stateOf(p.Object, component)
		if state == common.Removed {
			continue
		}
		spec := specOf(p.Object, component)
		if slices.Contains(needsDomain, component.Kind) {
			if domain == "" {
				blocked = append(blocked, "gateway domain is missing for "+component.Kind+
					"; the Data Science Gateway may not be ready yet—check that GatewayConfig exists and its status reports a domain: "+noDomain)
				p.Keep(api.Object(component.GVK(), "", component.ObjectName()))
				continue
			}
			spec["gateway"] = engine.Fields{"domain": domain}
		}
		objects = append(objects, engine.Object(component.GVK(), "", component.ObjectName(), engine.Fields{
			"metadata": engine.Fields{"annotations": engine.Fields{"component.opendatahub.io/management-state": state}}, "spec": spec,
		}))
	}
	if len(blocked) == 0 {
		return p.Apply(ctx, objects...)
	}
	if !p.Defects.Hit(defects.GatewayBlocksAll, "no component is applied or removed: %s", noDomain) {
		if err := p.Apply(ctx, objects...); err != nil {
			return err
		}
		for _, component := range api.Components {
			if err := p.Collect(ctx, component.GVK()); err != nil {
				return err
			}
		}
	}
	return engine.UnmetList(blocked)
}

// gatewayDomain returns the domain, or why there is none.
func gatewayDomain(ctx context.Context, p *engine.Pass) (domain, cause string, err error) {
	config, err := p.Only(ctx, api.GatewayConfig)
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
	if state, _ := stanza(dsc, path...)[stateField].(string); state != "" {
		return common.ManagementState(state)
	}
	return common.Removed
}

// stateOf returns Removed for a component that is off, whether or not it says so.
func stateOf(dsc *unstructured.Unstructured, component api.Component) common.ManagementState {
	if component.Key != "" {
		return stateAt(dsc, component.Key)
	}
	if kserve := stateAt(dsc, "kserve"); kserve != common.Managed || component.Kind == "ModelController" {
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
