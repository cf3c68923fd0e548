package bench

import (
	"cmp"
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/sim"
	"github.com/odhsim/odhsim/sim/api"
	"github.com/odhsim/odhsim/sim/await"
	"github.com/odhsim/odhsim/sim/fleet"
	"github.com/odhsim/odhsim/sim/openshift"
	"github.com/odhsim/odhsim/sim/registry"
)

const (
	namespacePrefix = "bench-"
	profileName     = "bench"
)

func numbered(prefix string, i int) string { return fmt.Sprintf("%s%05d", prefix, i) }

func singleton(kind schema.GroupVersionKind, spec fields) *object {
	obj := api.Object(kind, "", api.UsualName(kind.GroupKind()))
	obj.Object["spec"] = spec
	return obj
}

func (r *Rig) write(ctx context.Context, verb sim.Verb, obj *object) error {
	return r.Do(ctx, sim.Request{Verb: verb, Object: obj}).Err
}

func (r *Rig) remove(ctx context.Context, obj *object) error {
	if r.round == 0 {
		return nil
	}
	return cmp.Or(client.IgnoreNotFound(r.write(ctx, sim.Delete, obj)), r.Await(ctx, await.For(obj), await.Gone))
}

func (r *Rig) awaitRemoval(ctx context.Context, component api.Component) error {
	return cmp.Or(r.Await(ctx, await.Query{Kind: component.GVK()}, await.Gone), r.Await(ctx, sim.OperandsOf(component), await.Gone))
}

func (r *Rig) initialize(ctx context.Context, spec fields) error {
	if err := r.write(ctx, sim.Create, singleton(api.DSCInitialization, spec)); err != nil {
		return err
	}
	return r.AwaitGateway(ctx)
}

func withJobSet(ctx context.Context, r *Rig) error {
	jobSet, err := openshift.PrerequisiteNamed("jobset")
	for _, obj := range jobSet.Objects() {
		err = cmp.Or(err, r.write(ctx, sim.Apply, obj))
	}
	return cmp.Or(err, r.initialize(ctx, fields{}))
}

func withPlatform(rayState string) func(context.Context, *Rig) error {
	return func(ctx context.Context, r *Rig) error {
		dsc := components(rayState, ray.Key)
		if err := cmp.Or(r.initialize(ctx, fields{}), r.write(ctx, sim.Create, dsc)); err != nil {
			return err
		}
		_, err := r.PickedUp(ctx, dsc)
		// A target that is rendering manifests makes no requests, and so seems to be at rest.
		if err == nil && rayState == "Managed" {
			err = r.Await(ctx, sim.OperandsOf(ray), await.Exists)
		}
		return cmp.Or(err, r.Rest(ctx))
	}
}

func withNamespaces(ctx context.Context, r *Rig) (err error) {
	for i := 0; i < r.size && err == nil; i++ {
		err = r.write(ctx, sim.Create, api.Object(api.Namespace, "", numbered(namespacePrefix, i)))
	}
	return cmp.Or(err, r.initialize(ctx, fields{"trustedCABundle": fields{"managementState": "Managed", "customCABundle": ""}}))
}

func withProfile(ctx context.Context, r *Rig) error {
	profile := api.Object(api.HardwareProfile, r.Namespace, profileName)
	profile.Object["spec"] = fields{"identifiers": []any{fields{"displayName": "CPU", "identifier": "cpu", "minCount": "1", "defaultCount": "1"}}}
	return r.write(ctx, sim.Create, profile)
}

func withModules(ctx context.Context, r *Rig) error {
	image, err := r.Registry.Build("bench/driver", registry.Recipe{Layers: [][]string{{"opt/lib/modules/" + fleet.DefaultKernel + "/bench.ko"}}})
	if err != nil {
		return err
	}
	err = r.Registry.Push(ctx, image)
	for i := 0; i < r.size && err == nil; i++ {
		module := api.Object(api.Module, r.Namespace, numbered("module-", i))
		module.Object["spec"] = fields{"selector": fields{"odhsim.io/no-node": "true"}, "moduleLoader": fields{"container": fields{
			"modprobe":       fields{"moduleName": "bench"},
			"kernelMappings": []any{fields{"regexp": ".*", "containerImage": image.Reference.String()}},
		}}}
		err = r.write(ctx, sim.Create, module)
	}
	return err
}

func dryRuns(kind schema.GroupVersionKind) func(context.Context, *Rig) (change, error) {
	return func(_ context.Context, r *Rig) (work change, _ error) {
		for range r.size {
			work.writes = append(work.writes, sim.Request{Verb: sim.Create, Object: singleton(kind, fields{}), DryRun: true})
		}
		return work, nil
	}
}
