package steps

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/await"
	"github.com/odhsim/odhsim/internal/release"
	"github.com/odhsim/odhsim/internal/standin"
	"github.com/odhsim/odhsim/internal/testbed"
)

// NeedsModules returns why a scenario about what these modules do cannot be run, or nil if no stand-in has answered for one.
func NeedsModules(info *testbed.Info, modules ...string) error {
	answered := info.StandIns.Names()
	for _, module := range modules {
		if slices.Contains(answered, standin.ModuleName(module)) {
			return testbed.Unavailable(fmt.Sprintf("it needs the %s module, and the target does not give its image", module))
		}
	}
	return nil
}

// startModuleFor brings up the module that admits a kind, if the scenario asks for that. The reference needs none, since
// it answers for the platform as a whole.
func (w *World) startModuleFor(ctx context.Context, kind string) error {
	if !w.StartsModules || !w.HasOwnModules() || w.HasPlatform || w.ReadOnly != "" {
		return nil
	}
	for _, component := range w.Release.Components {
		if !slices.Contains(component.Admits, kind) || slices.Contains(w.startedModules, component.Kind) {
			continue
		}
		if err := NeedsModules(w.Info, component.Name()); err != nil {
			return err
		}
		if err := w.startModule(ctx, component); err != nil {
			return fmt.Errorf("starting the %s module, which admits a %s: %w", component.Name(), kind, err)
		}
		w.startedModules = append(w.startedModules, component.Kind)
		return NeedsModules(w.Info, component.Name())
	}
	return nil
}

func (w *World) startModule(ctx context.Context, component release.Component) error {
	if err := w.initializeIfNeeded(ctx); err != nil {
		return err
	}
	dsc := object(singleton(api.DataScienceCluster), specWithState(fields{}, []string{component.Key}, "Managed"))
	response := w.Do(ctx, testbed.Request{Verb: testbed.Patch, Object: dsc})
	if apierrors.IsNotFound(response.Err) {
		response = w.Do(ctx, testbed.Request{Verb: testbed.Create, Object: dsc})
	}
	if response.Err != nil {
		return response.Err
	}
	isReady := hasCondition(fields{"type": component.ReadyCondition(), "status": "True"}, "")
	return w.Await(ctx, await.For(dsc), each(isReady))
}
