package bench

import (
	"context"
	"errors"
	"fmt"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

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

// numbered pads the number, so that names sort in the order of their numbers.
func numbered(prefix string, i int) string { return fmt.Sprintf("%s%05d", prefix, i) }

func withJobSet(ctx context.Context, r *Runner) error {
	jobSet, err := openshift.PrerequisiteNamed("jobset")
	if err != nil {
		return err
	}
	err = r.Install(ctx, jobSet)
	if err != nil {
		return fmt.Errorf("installing JobSet: %w", err)
	}
	return r.Initialize(ctx, fields{})
}

// withPlatform sets up a DataScienceCluster that is Ready, with Ray in the given state.
func withPlatform(rayState string) func(context.Context, *Runner) error {
	return func(ctx context.Context, r *Runner) error {
		err := r.Initialize(ctx, fields{})
		if err != nil {
			return fmt.Errorf("initializing the platform: %w", err)
		}
		dsc := clusterWith(rayState, ray.Key)
		err = r.write(ctx, testbed.Create, dsc)
		if err != nil {
			return fmt.Errorf("creating the DataScienceCluster: %w", err)
		}
		return r.Await(ctx, await.For(dsc), await.One(func(obj *object) error {
			if !isTrue(obj, "Ready") {
				return errors.New("it is not Ready")
			}
			return nil
		}))
	}
}

func withNamespaces(ctx context.Context, r *Runner) error {
	for i := range r.size {
		namespace := api.Object(api.Namespace, "", numbered(namespacePrefix, i))
		err := r.write(ctx, testbed.Create, namespace)
		if err != nil {
			return fmt.Errorf("creating the namespaces: %w", err)
		}
	}
	bundle := fields{"managementState": "Managed", "customCABundle": ""}
	return r.Initialize(ctx, fields{"trustedCABundle": bundle})
}

func withProfile(ctx context.Context, r *Runner) error {
	cpu := fields{"displayName": "CPU", "identifier": "cpu", "minCount": "1", "defaultCount": "1"}
	profile := api.Object(api.HardwareProfile, r.Namespace, profileName)
	profile.Object["spec"] = fields{"identifiers": []any{cpu}}
	return r.write(ctx, testbed.Create, profile)
}

// withModules sets up Modules whose image has a driver for the cluster's kernel.
func withModules(ctx context.Context, r *Runner) error {
	driver := "opt/lib/modules/" + r.Kernel + "/bench.ko"
	image, err := r.cluster.Registry.Build("bench/driver", registry.Recipe{Layers: [][]string{{driver}}})
	if err != nil {
		return fmt.Errorf("building the driver's image: %w", err)
	}
	err = r.cluster.Registry.Push(ctx, image)
	if err != nil {
		return fmt.Errorf("pushing the driver's image: %w", err)
	}
	for i := range r.size {
		container := fields{
			"modprobe":       fields{"moduleName": "bench"},
			"kernelMappings": []any{fields{"regexp": ".*", "containerImage": image.Reference.String()}},
		}
		module := api.Object(api.Module, r.Namespace, numbered("module-", i))
		module.Object["spec"] = fields{
			"selector":     fields{"odhsim.io/no-node": "true"},
			"moduleLoader": fields{"container": container},
		}
		err = r.write(ctx, testbed.Create, module)
		if err != nil {
			return fmt.Errorf("creating the Modules: %w", err)
		}
	}
	return nil
}

// requireConversionWebhook refuses to time a conversion that no webhook does, since the server alone would be quick.
func requireConversionWebhook(ctx context.Context, r *Runner) error {
	crd := r.Read(ctx, api.Object(api.CRD, "", api.CRDName(api.DSCInitialization)))
	if crd.Err != nil {
		return fmt.Errorf("reading the CRD: %w", crd.Err)
	}
	strategy := api.Text(crd.Object, "spec", "conversion", "strategy")
	if strategy != string(apiextensionsv1.WebhookConverter) {
		return errors.New("no webhook converts a DSCInitialization, so there is nothing to measure")
	}
	return nil
}

// requireAdmissionWebhook refuses to time an admission in which no webhook takes part.
func requireAdmissionWebhook(ctx context.Context, r *Runner) error {
	var configurations admissionv1.ValidatingWebhookConfigurationList
	err := r.Client.List(ctx, &configurations)
	if err != nil {
		return fmt.Errorf("listing the webhooks: %w", err)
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
