// Package reference is odhsim's own implementation of the three projects. It predicts a release of opendatahub-operator,
// one of KMM, and OLM, known defects included.
package reference

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/odhsim/odhsim/internal/release"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/controllers"
	"github.com/odhsim/odhsim/internal/defects"
	"github.com/odhsim/odhsim/internal/reference/component"
	"github.com/odhsim/odhsim/internal/reference/engine"
	"github.com/odhsim/odhsim/internal/reference/migration"
	"github.com/odhsim/odhsim/internal/reference/monitoring"
	"github.com/odhsim/odhsim/internal/reference/olm"
	"github.com/odhsim/odhsim/internal/reference/platform"
	"github.com/odhsim/odhsim/internal/reference/preflight"
	"github.com/odhsim/odhsim/internal/reference/webhook"
	"github.com/odhsim/odhsim/internal/registry"
)

// Options configure the reference.
type Options struct {
	// Config holds the credentials of the project's service account.
	Config   *rest.Config
	Release  *release.Release
	Flavour  api.Flavour
	Defects  *defects.Switches
	Registry *registry.Registry
	// Requeue is asked each time that preflight sets its timer.
	Requeue func() time.Duration
	Log     io.Writer
}

// New returns one project's controllers, not yet started, and its webhooks.
func New(ctx context.Context, project api.Project, options Options) (manager.Manager, http.Handler, error) {
	// The real operators' binaries are called "manager", and the server names their field manager after the user agent.
	options.Config = rest.CopyConfig(options.Config)
	options.Config.UserAgent = "manager"
	mgr, err := controllers.NewManager(ctx, options.Config, options.Log, cacheFilters(project))
	if err != nil {
		return nil, nil, fmt.Errorf("creating the manager of the %s reference: %w", project, err)
	}
	webhooks := http.NewServeMux()
	webhooks.Handle("/convert", webhook.Conversion(options.Release, options.Defects))
	switch project {
	case api.ProjectODH:
		err = addODH(ctx, mgr, webhooks, options)
	case api.ProjectKMM:
		webhook.RegisterKMM(webhooks)
		err = preflight.Add(mgr, options.Release, options.Registry, options.Defects, options.Requeue)
	case api.ProjectOLM:
		err = olm.Add(ctx, mgr)
	default:
		err = fmt.Errorf("unknown project %q: choose from %v", project, api.Projects)
	}
	return mgr, webhooks, err
}

func cacheFilters(project api.Project) map[client.Object]cache.ByObject {
	switch project {
	case api.ProjectKMM:
		jobs, _ := labels.Parse(preflight.PodSelector)
		return map[client.Object]cache.ByObject{&corev1.Pod{}: {Label: jobs}}
	case api.ProjectOLM:
		return olm.CacheFilters()
	default:
		return nil
	}
}

func addODH(ctx context.Context, mgr manager.Manager, webhooks *http.ServeMux, options Options) error {
	env, err := engine.NewEnv(ctx, mgr, options.Release, options.Flavour, options.Defects)
	if err != nil {
		return err
	}
	webhook.Register(webhooks, env)
	err = migration.Add(env)
	if err != nil || !env.Release.Has(release.Reconciliation) {
		return err
	}
	for _, add := range []func(*engine.Env) error{platform.Add, component.Add, monitoring.Add} {
		if err := add(env); err != nil {
			return err
		}
	}
	return nil
}
