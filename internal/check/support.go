package check

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/fieldpath"
	"github.com/odhsim/odhsim/internal/manifest"
	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/schemas"
	"github.com/odhsim/odhsim/internal/testbed"
)

// This file applies what the platform reads. Those objects get no verdict, and only the ones that it would read are sent.

var (
	secretKind  = schema.GroupKind{Kind: "Secret"}
	gatewayKind = schema.GroupKind{Group: "gateway.networking.k8s.io", Kind: "Gateway"}
)

// hiddenValue stands for each value of a Secret, so that no answer of the server can quote a real one.
const hiddenValue = "hidden"

// secretKeys returns a Secret's keys, each with the hidden value.
func secretKeys(secret manifest.Object) schemas.Fields {
	keys := schemas.Fields{}
	for _, field := range []string{"data", "stringData"} {
		values, _ := secret.Object[field].(schemas.Fields)
		for key := range values {
			keys[key] = hiddenValue
		}
	}
	return keys
}

// withoutValues keeps what the platform asks of a Secret: its keys, and the annotations that give its type.
func withoutValues(secret manifest.Object) *unstructured.Unstructured {
	obj := api.Object(secretKind.WithVersion("v1"), secret.GetNamespace(), secret.GetName())
	obj.SetLabels(secret.GetLabels())
	annotations := secret.GetAnnotations()
	// Another annotation, such as kubectl's own, may repeat the values.
	maps.DeleteFunc(annotations, func(key, _ string) bool { return !strings.HasPrefix(key, "opendatahub.io/connection-type") })
	obj.SetAnnotations(annotations)
	obj.Object["stringData"] = secretKeys(secret)
	return obj
}

// applySupport puts an object on the cluster leniently, in this namespace if its kind has one.
func (c *checker) applySupport(ctx context.Context, source manifest.Object, namespace string) error {
	obj := testbed.Portable(source.Unstructured)
	if kindOf(source) == secretKind {
		obj = withoutValues(source)
	}
	obj.SetNamespace(namespace)
	if !c.serves(kindOf(source)) {
		return nil
	}
	if kindOf(source) == gatewayKind {
		// The stand-in has one version, and a real cluster has several of the same shape.
		obj.SetGroupVersionKind(gatewayKind.WithVersion("v1"))
	}
	err := c.supplyNamespace(ctx, obj)
	if err != nil || c.supplied[keyOf(obj)] {
		return err
	}
	c.supplied[keyOf(obj)] = true
	err = c.createOrPatch(ctx, obj)
	if classify(err) == unanswered {
		return fmt.Errorf("applying %s %q: %w", obj.GetKind(), obj.GetName(), err)
	}
	if err != nil {
		c.warnNotApplied(source, err)
	}
	return nil
}

func (c *checker) createOrPatch(ctx context.Context, obj *unstructured.Unstructured) error {
	err := c.Do(ctx, testbed.Request{Verb: testbed.Create, Object: obj, Lenient: true}).Err
	if apierrors.IsAlreadyExists(err) {
		err = c.Do(ctx, testbed.Request{Verb: testbed.Patch, Object: obj, Lenient: true}).Err
	}
	return err
}

func (c *checker) warnNotApplied(source manifest.Object, refusal error) {
	file, line := c.input.Locate(source)
	c.report.Remarks = append(c.report.Remarks, reports.Remark{
		Level: reports.Warning, Topic: "not applied", File: file, Line: line,
		Text: fmt.Sprintf("the rest is checked without %s %q: %v", source.GetKind(), source.GetName(), refusal),
	})
}

// supplyPlatformInputs applies the Gateways, and the Secrets and ConfigMaps of the platform's own namespaces.
func (c *checker) supplyPlatformInputs(ctx context.Context) error {
	flavour := c.Target.Flavour
	namespaces := []string{c.applicationsNamespace(), flavour.OperatorNamespace, flavour.MonitoringNamespace, "openshift-monitoring"}
	for _, dsci := range c.tree.present[api.DSCInitialization.GroupKind()] {
		namespaces = append(namespaces, cmp.Or(api.Text(dsci.Unstructured, "spec", "applicationsNamespace"), flavour.ApplicationsNamespace))
	}
	inputs := slices.Concat(c.tree.present[secretKind], c.tree.present[api.ConfigMap.GroupKind()])
	inputs = slices.DeleteFunc(inputs, func(obj manifest.Object) bool { return !slices.Contains(namespaces, obj.GetNamespace()) })
	inputs = slices.DeleteFunc(inputs, c.warnOfUninstall)
	return c.applyAllSupport(ctx, append(inputs, c.tree.present[gatewayKind]...))
}

// warnOfUninstall reports whether an object asks the operator to uninstall the platform, which would leave nothing to check.
func (c *checker) warnOfUninstall(obj manifest.Object) bool {
	if kindOf(obj) != api.ConfigMap.GroupKind() || !api.AsksToUninstall(obj, c.Target.Flavour) {
		return false
	}
	const text = "this ConfigMap has the operator delete the platform and its namespaces. The rest is checked without it"
	remark := RemarkOn(c.input, obj, reports.Warning, "uninstalls", fieldpath.Path{"metadata", "labels", api.UninstallLabel}, text)
	remark.Fix = "If that is meant, odhsim upgrade --uninstall shows what goes."
	c.report.Remarks = append(c.report.Remarks, remark)
	return true
}

// applyAllSupport goes backwards, since the last manifest of an object is the one that stays.
func (c *checker) applyAllSupport(ctx context.Context, objects []manifest.Object) error {
	for _, obj := range slices.Backward(objects) {
		err := c.applySupport(ctx, obj, obj.GetNamespace())
		if err != nil {
			return err
		}
	}
	return nil
}
