package platform

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/api/common"
	"github.com/odhsim/odhsim/internal/reference/engine"
	"github.com/odhsim/odhsim/internal/release"
)

func isReplaced(component release.Component) bool { return component.Replaced }

// serveReplacedModules does what a module's own operator needs of the platform, besides its object.
func serveReplacedModules(ctx context.Context, p *engine.Pass, namespace string) error {
	for _, module := range p.Release.Components {
		if !module.Replaced {
			continue
		}
		var err error
		if module.StateIn(p.Object) == common.Removed {
			err = deleteModuleObject(ctx, p, module)
		} else {
			err = p.Apply(ctx, api.ModuleConfig(module.Kind, namespace, p.Installed.Version.String()))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// deleteModuleObject deletes in the background, as the operator does for a module. Other components go in the foreground.
func deleteModuleObject(ctx context.Context, p *engine.Pass, module release.Component) error {
	obj, err := p.Singleton(ctx, module.GVK())
	if obj == nil || obj.GetDeletionTimestamp() != nil {
		return err
	}
	p.Keep(obj)
	return client.IgnoreNotFound(p.Client.Delete(ctx, obj))
}
