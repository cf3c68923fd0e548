package bench

import (
	"context"
	"errors"
	"fmt"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/await"
	"github.com/odhsim/odhsim/internal/openshift"
	"github.com/odhsim/odhsim/internal/registry"
	"github.com/odhsim/odhsim/internal/testbed"
)

const (
	namespacePrefix = "bench-"
	profileName     = "bench"
)

func numbered(prefix string, i int) string { return fmt.Sprintf("%s%05d", prefix, i) }

func (r *Rig) write(ctx context.Context, verb testbed.Verb, obj *object) error {
	return r.Do(ctx, testbed.Request{Verb: verb, Object: obj}).Err
}

func (r *Rig) remove(ctx context.Context, obj *object) error {
	if r.round == 0 {
		return nil
	}
	if err := client.IgnoreNotFound(r.write(ctx, testbed.Delete, obj)); err != nil {
		return err
	}
	return r.Await(ctx, await.For(obj), await.Gone)
}

func (r *Rig) awaitRemoval(ctx context.Context, components ...api.Component) error {
	for _, component := range components {
		for _, query := range []await.Query{{Kind: component.GVK()}, testbed.OperandsOf(component)} {
			if err := r.Await(ctx, query, await.Gone); err != nil {
				return err
			}
		}
	}
	return nil
}

func withJobSet(ctx context.Context, r *Rig) error {
	jobSet, err := openshift.PrerequisiteNamed("jobset")
	if err == nil {
		err = r.Install(ctx, jobSet)
	}
	if err != nil {
		return err
	}
	return r.Initialize(ctx, fields{})
}

func withPlatform(rayState string) func(context.Context, *Rig) error {
	return func(ctx context.Context, r *Rig) error {
		dsc := components(rayState, ray.Key)
		if err := r.Initialize(ctx, fields{}); err != nil {
			return err
		}
		if err := r.write(ctx, testbed.Create, dsc); err != nil {
			return err
		}
		return r.Await(ctx, await.For(dsc), await.One(func(obj *object) error {
			if !holds(obj, "Ready") {
				return errors.New("it is not Ready")
			}
			return nil
		}))
	}
}

func withNamespaces(ctx context.Context, r *Rig) error {
	for i := range r.size {
		if err := r.write(ctx, testbed.Create, api.Object(api.Namespace, "", numbered(namespacePrefix, i))); err != nil {
			return err
		}
	}
	return r.Initialize(ctx, fields{"trustedCABundle": fields{"managementState": "Managed", "customCABundle": ""}})
}

func withProfile(ctx context.Context, r *Rig) error {
	profile := api.Object(api.HardwareProfile, r.Namespace, profileName)
	profile.Object["spec"] = fields{"identifiers": []any{fields{"displayName": "CPU", "identifier": "cpu", "minCount": "1", "defaultCount": "1"}}}
	return r.write(ctx, testbed.Create, profile)
}

func withModules(ctx context.Context, r *Rig) error {
	image, err := r.cluster.Registry.Build("bench/driver", registry.Recipe{Layers: [][]string{{"opt/lib/modules/" + r.Kernel + "/bench.ko"}}})
	if err != nil {
		return err
	}
	err = r.cluster.Registry.Push(ctx, image)
	for i := 0; i < r.size && err == nil; i++ {
		module := api.Object(api.Module, r.Namespace, numbered("module-", i))
		module.Object["spec"] = fields{"selector": fields{"odhsim.io/no-node": "true"}, "moduleLoader": fields{"container": fields{
			"modprobe":       fields{"moduleName": "bench"},
			"kernelMappings": []any{fields{"regexp": ".*", "containerImage": image.Reference.String()}},
		}}}
		err = r.write(ctx, testbed.Create, module)
	}
	return err
}

// withConverter refuses to time a conversion that no webhook does, since the server alone would be quick.
func withConverter(ctx context.Context, r *Rig) error {
	crd := r.Read(ctx, api.Object(api.CRD, "", api.CRDName(api.DSCInitialization)))
	if crd.Err != nil {
		return crd.Err
	}
	if api.Text(crd.Object, "spec", "conversion", "strategy") != string(apiextensionsv1.WebhookConverter) {
		return errors.New("no webhook converts a DSCInitialization, so there is nothing to measure")
	}
	return nil
}

// withAdmission does the same for admission.
func withAdmission(ctx context.Context, r *Rig) error {
	var configurations admissionv1.ValidatingWebhookConfigurationList
	if err := r.Client.List(ctx, &configurations); err != nil {
		return err
	}
	for _, configuration := range configurations.Items {
		for _, webhook := range configuration.Webhooks {
			for _, rule := range webhook.Rules {
				if slices.Contains(rule.APIGroups, api.DataScienceCluster.Group) {
					return nil
				}
			}
		}
	}
	return errors.New("no webhook validates a DataScienceCluster, so there is nothing to measure")
}

func dryRuns(kind schema.GroupVersionKind) func(context.Context, *Rig) (change, error) {
	return func(_ context.Context, r *Rig) (work change, _ error) {
		for range r.size {
			work.writes = append(work.writes, testbed.Request{Verb: testbed.Create, Object: api.Singleton(kind, fields{}), DryRun: true})
		}
		return work, nil
	}
}
