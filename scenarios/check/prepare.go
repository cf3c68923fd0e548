package check

import (
	"cmp"
	"context"
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/odhsim/odhsim/sim"
	"github.com/odhsim/odhsim/sim/api"
	"github.com/odhsim/odhsim/sim/manifest"
	"github.com/odhsim/odhsim/sim/openshift"
)

// prepare brings the cluster to where it would be just before the input's own objects arrive.
func (c *checker) prepare(ctx context.Context) error {
	if !c.Simulated() {
		c.note("these are dry runs, so readiness and placement are not checked")
		return nil
	}
	both := Input{Objects: slices.Concat(c.From.Objects, c.input.Objects)}
	for _, obj := range both.Objects {
		var err error
		switch kindOf(obj) {
		case api.Namespace.GroupKind():
			err = c.applyNamespace(ctx, obj)
		case api.Subscription.GroupKind():
			err = c.subscribe(ctx, obj)
		}
		if err != nil {
			return err
		}
	}
	// A workload may name the profile that the operator creates.
	needsPlatform := both.has(api.DataScienceCluster) || slices.ContainsFunc(both.Objects, func(obj manifest.Object) bool {
		return obj.GetAnnotations()[api.ProfileAnnotation] == api.DefaultProfile
	})
	if needsPlatform && !both.has(api.DSCInitialization) {
		if err := c.supplyInitialization(ctx); err != nil {
			return err
		}
	}
	return c.applyOld(ctx)
}

func (c *checker) applyNamespace(ctx context.Context, source manifest.Object) error {
	namespace := api.Object(api.Namespace, "", source.GetName())
	namespace.SetLabels(source.GetLabels())
	namespace.SetAnnotations(source.GetAnnotations())
	response := c.Do(ctx, sim.Request{Verb: sim.Create, Object: namespace})
	if apierrors.IsAlreadyExists(response.Err) {
		response = c.Do(ctx, sim.Request{Verb: sim.Patch, Object: namespace})
	}
	if c.namespaces[source.GetName()] = response.Err == nil; response.Refused() {
		c.note("namespace %q could not be created: %v", source.GetName(), response.Err)
		return nil
	} else if response.Err == nil && api.HoldsApplications(namespace) {
		return c.Restart(ctx)
	}
	return response.Err
}

func (c *checker) subscribe(ctx context.Context, subscription manifest.Object) error {
	name := api.Text(subscription.Unstructured, "spec", "name")
	if name == api.ODH.Package || name == api.RHOAI.Package {
		c.note("the input subscribes to channel %q of %s; this verdict is for %s, whatever that channel holds",
			api.Text(subscription.Unstructured, "spec", "channel"), name, c.PlatformRelease())
	}
	prerequisite, unknown := openshift.PrerequisiteNamed(name)
	if unknown != nil {
		return nil //nolint:nilerr // Most operators are nothing to the platform.
	}
	c.note("%s counts as installed, since the input subscribes to it", prerequisite.Name)
	// Creating the CRDs through the session has them go with it.
	for _, crd := range prerequisite.CRDs() {
		obj := &unstructured.Unstructured{}
		err := api.Reshape(crd, &obj.Object)
		if obj.SetGroupVersionKind(api.CRD); err == nil {
			err = c.Do(ctx, sim.Request{Verb: sim.Create, Object: obj}).Err
		}
		if err != nil && !apierrors.IsAlreadyExists(err) {
			return err
		}
	}
	return c.Install(ctx, prerequisite)
}

// supplyNamespace gives an object the namespace that kubectl would, and creates that if need be.
func (c *checker) supplyNamespace(ctx context.Context, obj *unstructured.Unstructured) error {
	if namespaced, err := c.Client.IsObjectNamespaced(obj); err != nil || !namespaced {
		obj.SetNamespace("")
		return nil //nolint:nilerr // The write reports a kind that is not served.
	}
	name := cmp.Or(obj.GetNamespace(), metav1.NamespaceDefault)
	if obj.SetNamespace(name); c.namespaces[name] {
		return nil
	}
	if problems := validation.IsDNS1123Label(name); len(problems) > 0 {
		return nil
	}
	namespace := api.Object(api.Namespace, "", name)
	if !c.Simulated() {
		if apierrors.IsNotFound(c.Read(ctx, namespace).Err) {
			c.note("namespace %q is not on the cluster, so %s %q is tried in default", name, obj.GetKind(), obj.GetName())
			obj.SetNamespace(metav1.NamespaceDefault)
		}
		return nil
	}
	c.namespaces[name] = true
	err := c.Do(ctx, sim.Request{Verb: sim.Create, Object: namespace}).Err
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	c.note("namespace %q is not in the input, so it was supplied", name)
	return err
}

func (c *checker) supplyInitialization(ctx context.Context) error {
	c.note("the input has no DSCInitialization, so a default one was supplied")
	namespace := c.Target.Flavour.ApplicationsNamespace
	for _, obj := range slices.Concat(c.From.Objects, c.input.Objects) {
		if api.HoldsApplications(obj.Unstructured) {
			namespace = obj.GetName()
		}
	}
	return c.Initialize(ctx, map[string]any{"applicationsNamespace": namespace})
}

// applyOld is lenient, as an upgrade is: a field that the release no longer has is dropped, and the object stays.
func (c *checker) applyOld(ctx context.Context) error {
	for _, source := range sim.InOrder(c.From.Objects) {
		if !judged(source) {
			continue
		}
		obj := sim.Portable(source.Unstructured)
		if err := c.supplyNamespace(ctx, obj); err != nil {
			return err
		}
		response := c.Do(ctx, sim.Request{Verb: sim.Create, Object: obj, Lenient: true})
		if refused(response) {
			file, line := c.From.locate(source)
			c.note("the old %s at %s:%d is refused, so its successor is checked as new: %v", obj.GetKind(), file, line, response.Err)
			continue
		} else if response.Err != nil {
			return response.Err
		}
		if c.applied[keyOf(obj)] = obj; api.UsualName(kindOf(source)) != "" {
			if _, err := c.PickedUp(ctx, obj); err != nil && !errors.Is(err, sim.ErrIgnored) {
				return err
			}
		}
	}
	if len(c.From.Objects) == 0 {
		return nil
	}
	defer c.TakeHits()
	return c.Settle(ctx)
}
