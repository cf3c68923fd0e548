// Package migration is what carries a cluster from 2.x to 3.x: the objects that a 2.x operator leaves behind, and the work
// that each later operator does on them when it starts.
package migration

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/controllers"
	"github.com/odhsim/odhsim/internal/openshift"
	"github.com/odhsim/odhsim/internal/reference/engine"
	"github.com/odhsim/odhsim/internal/release"
)

const (
	leftovers        release.Capability = "leftovers"
	profileMigration release.Capability = "profile-migration"
	modelMigration   release.Capability = "model-profile-migration"
	sparesUnqueued   release.Capability = "migration-spares-unqueued"
)

// Add adds whichever side of the migration the release is on.
func Add(env *engine.Env) error {
	if env.Release.Has(leftovers) {
		return addLeftovers(env)
	}
	if !env.Release.Has(profileMigration) {
		return nil
	}
	// A failure ends the manager, as it ends the real operator's process.
	return env.Manager.Add(manager.RunnableFunc(func(ctx context.Context) error {
		// While it runs the operator is not idle, however long the server takes over one of its writes.
		end := controllers.BeginPass(ctx)
		defer end()
		err := migrate(ctx, env)
		if err != nil && ctx.Err() == nil {
			return fmt.Errorf("unable to perform cleanup: %w", err)
		}
		return nil
	}))
}

// A migration is one run, with the dashboard's settings that it goes by.
type migration struct {
	*engine.Env
	// namespace is that of the applications.
	namespace string
	config    dashboardConfig
}

// migrate turns AcceleratorProfiles and container sizes into HardwareProfiles, and points the workloads at those.
// It changes no profile that exists, and no workload that already names one.
func migrate(ctx context.Context, env *engine.Env) error {
	cameFrom2x, err := openshift.HasLegacyProfiles(ctx, env.Server)
	if !cameFrom2x || err != nil {
		return err
	}
	initializations := api.List(api.DSCInitialization)
	err = env.Client.List(ctx, initializations)
	if len(initializations.Items) == 0 {
		return err
	}
	m := migration{Env: env, namespace: api.Text(&initializations.Items[0], "spec", "applicationsNamespace")}
	m.config, err = readDashboardConfig(ctx, env.Client, m.namespace)
	if err != nil {
		return err
	}
	steps := []func(context.Context) error{m.convertAccelerators, m.convertSizes, m.attachNotebooks, m.createCustomServing}
	if env.Release.Has(modelMigration) {
		steps = append(steps, m.attachModels)
	}
	var failures []error
	for _, step := range steps {
		failures = append(failures, step(ctx))
	}
	return errors.Join(failures...)
}

var (
	dashboardConfigKind = api.Kind("opendatahub.io/v1alpha", "OdhDashboardConfig")
	servingRuntimeKind  = api.Kind("serving.kserve.io/v1alpha1", "ServingRuntime")
)

func acceleratorKind() schema.GroupVersionKind { return openshift.MustAPI("AcceleratorProfile").GVK() }
