package check

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/catalog"
	"github.com/odhsim/odhsim/internal/manifest"
	"github.com/odhsim/odhsim/internal/openshift"
	"github.com/odhsim/odhsim/internal/testbed"
)

// subscribe has OLM install an operator that the platform needs, in the version of the Subscription's channel.
// It goes in the operator's usual namespace and needs no approval, since the input may not show who sees to either.
func (c *checker) subscribe(ctx context.Context, subscription manifest.Object) error {
	// Some community packages go by the operator's own name, such as tempo-operator.
	offer, unknown := openshift.PrerequisiteNamed(api.Text(subscription.Unstructured, "spec", "name"))
	if unknown != nil {
		return nil //nolint:nilerr // Most operators are nothing to the platform.
	}
	prerequisite := catalog.InChannel(offer, api.Text(subscription.Unstructured, "spec", "channel"))
	c.note("%s counts as installed, since the input subscribes to it", prerequisite.Name)
	installed, err := catalog.InstalledCSV(ctx, c.Client, prerequisite)
	if err != nil || installed != "" {
		return err
	}
	// Creating the CRDs through the session has them go with it.
	for _, crd := range prerequisite.CRDs() {
		obj := &unstructured.Unstructured{}
		err := api.Reshape(crd, &obj.Object)
		if err != nil {
			return err
		}
		obj.SetGroupVersionKind(api.CRD)
		err = c.Do(ctx, testbed.Request{Verb: testbed.Create, Object: obj}).Err
		if client.IgnoreAlreadyExists(err) != nil {
			return err
		}
	}
	// OLM installs an operator and leaves it to the administrator to configure it, so that must be in the input.
	prerequisite.Config = ""
	return c.Install(ctx, prerequisite)
}

func configuresPrerequisite(obj manifest.Object) bool {
	return slices.ContainsFunc(openshift.Prerequisites, func(prerequisite openshift.Prerequisite) bool {
		return prerequisite.Config == obj.GetKind() && openshift.MustAPI(prerequisite.Config).GVK().GroupKind() == kindOf(obj)
	})
}

// applyPrerequisiteConfig lets the platform see an object such as the JobSetOperator. It gets no verdict of its own.
func (c *checker) applyPrerequisiteConfig(ctx context.Context, source manifest.Object) error {
	obj := testbed.Portable(source.Unstructured)
	// An overlay gives its namespace to every kind that it does not know, and the server ignores it.
	obj.SetNamespace("")
	err := c.Do(ctx, testbed.Request{Verb: testbed.Create, Object: obj}).Err
	if classify(err) == refused {
		c.note("%s %q could not be created: %v", obj.GetKind(), obj.GetName(), err)
		return nil
	}
	return client.IgnoreAlreadyExists(err)
}
