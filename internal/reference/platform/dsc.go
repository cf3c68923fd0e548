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

// dscController keeps one object for each component that the DataScienceCluster enables, and gathers their status.
func dscController(r *release.Release) *engine.Controller {
	controller := &engine.Controller{
		Kind:       api.DataScienceCluster,
		Dependents: []string{componentsReady},
		Owns:       componentKinds(r),
		Watches:    []engine.Watch{{Kind: api.DSCInitialization, Changes: engine.Edited}, {Kind: api.GatewayConfig}},
		Run:        reconcileDSC,
	}
	if r.Has("modules") {
		controller.Dependents = append(controller.Dependents, modulesReady)
	}
	if slices.ContainsFunc(r.Components, isReplaced) {
		controller.Owns = append(controller.Owns, api.ConfigMap)
	}
	if r.Has("upgrade-gates") {
		controller.Watches = append(controller.Watches, engine.Watch{Kind: api.ConfigMap, Objects: concernsGates})
	}
	return controller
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
	if p.Release.Has("upgrade-gates") {
		if err := checkUpgradeGates(ctx, p); err != nil {
			return err
		}
	}
	if err := serveReplacedModules(ctx, p, string(dsci.Spec.ApplicationsNamespace)); err != nil {
		return err
	}
	if p.Release.Has("run-levels") {
		return applyInLevelOrder(ctx, p)
	}
	return applyAllAtOnce(ctx, p)
}

// enabledComponents returns those that are not Removed.
func enabledComponents(p *engine.Pass) release.Components {
	isOff := func(component release.Component) bool { return component.StateIn(p.Object) == common.Removed }
	return slices.DeleteFunc(slices.Clone(p.Release.Components), isOff)
}

func applyAllAtOnce(ctx context.Context, p *engine.Pass) error {
	domain, whyNoDomain, err := gatewayDomain(ctx, p)
	if err != nil {
		return err
	}
	var objects []*unstructured.Unstructured
	var blocked []string
	for _, component := range enabledComponents(p) {
		if domain == "" && needsDomain(component) {
			blocked = append(blocked, "gateway domain is missing for "+component.Kind+
				"; the Data Science Gateway may not be ready yet—"+
				"check that GatewayConfig exists and its status reports a domain: "+whyNoDomain)
			p.Keep(api.Object(component.GVK(), "", component.ObjectName()))
			continue
		}
		objects = append(objects, objectOf(p, component, domain))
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
	return failAfterRemovals(ctx, p, engine.JoinFailures(blocked))
}

// failAfterRemovals deletes the components that are off, which the engine does only after a pass that succeeds.
func failAfterRemovals(ctx context.Context, p *engine.Pass, failure error) error {
	if err := p.DeleteUnapplied(ctx, componentKinds(p.Release)...); err != nil {
		return err
	}
	return failure
}

// gatewayDomain returns the domain, or why there is none.
func gatewayDomain(ctx context.Context, p *engine.Pass) (domain, cause string, err error) {
	config, err := p.Singleton(ctx, api.GatewayConfig)
	if config == nil {
		return "", "GatewayConfig not found", err
	}
	return api.Text(config, "status", "domain"), "GatewayConfig.Status.Domain is empty", nil
}
