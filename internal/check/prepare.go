package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/manifest"
	"github.com/odhsim/odhsim/internal/testbed"
)

// prepare brings the cluster to where it would be just before the input's own objects arrive.
func (c *checker) prepare(ctx context.Context) error {
	if c.dryRunsOnly {
		c.note("these are dry runs, so readiness and placement are not checked")
		return nil
	}
	objects := slices.Concat(c.input.Old, c.input.Objects)
	for _, obj := range objects {
		var err error
		switch {
		case kindOf(obj) == api.Namespace.GroupKind():
			err = c.applyNamespace(ctx, obj)
		case kindOf(obj) == api.Subscription.GroupKind():
			err = c.subscribe(ctx, obj)
		case configuresPrerequisite(obj):
			err = c.applyPrerequisiteConfig(ctx, obj)
		}
		if err != nil {
			return fmt.Errorf("%s %q: %w", obj.GetKind(), obj.GetName(), err)
		}
	}
	if c.reconciles() && needsPlatform(objects) && !hasKind(objects, api.DSCInitialization) {
		err := c.supplyInitialization(ctx, objects)
		if err != nil {
			return fmt.Errorf("supplying a DSCInitialization: %w", err)
		}
	}
	return c.applyOld(ctx)
}

// needsPlatform is also true of a workload that names the profile which the operator creates.
func needsPlatform(objects []manifest.Object) bool {
	namesDefault := func(obj manifest.Object) bool {
		return obj.GetAnnotations()[api.ProfileAnnotation] == api.DefaultProfile
	}
	return hasKind(objects, api.DataScienceCluster) || slices.ContainsFunc(objects, namesDefault)
}

func (c *checker) applyNamespace(ctx context.Context, source manifest.Object) error {
	namespace := api.Object(api.Namespace, "", source.GetName())
	namespace.SetLabels(source.GetLabels())
	namespace.SetAnnotations(source.GetAnnotations())
	response := c.Do(ctx, testbed.Request{Verb: testbed.Create, Object: namespace})
	if apierrors.IsAlreadyExists(response.Err) {
		response = c.Do(ctx, testbed.Request{Verb: testbed.Patch, Object: namespace})
	}
	if response.Refused() {
		c.note("namespace %q could not be created: %v", source.GetName(), response.Err)
		return nil
	}
	if response.Err != nil {
		return response.Err
	}
	c.namespaces[source.GetName()] = true
	if api.HoldsApplications(namespace) {
		return c.RestartTarget(ctx)
	}
	return nil
}

// supplyNamespace gives an object the namespace that kubectl would, and creates that if need be.
func (c *checker) supplyNamespace(ctx context.Context, obj *unstructured.Unstructured) error {
	// A kind that is not served counts as having no namespace, and the write reports it.
	namespaced, _ := c.Client.IsObjectNamespaced(obj)
	if !namespaced {
		obj.SetNamespace("")
		return nil
	}
	name := cmp.Or(obj.GetNamespace(), c.DefaultNamespace)
	obj.SetNamespace(name)
	if c.namespaces[name] || len(validation.IsDNS1123Label(name)) > 0 {
		return nil
	}
	namespace := api.Object(api.Namespace, "", name)
	if c.dryRunsOnly {
		if name != c.DefaultNamespace && apierrors.IsNotFound(c.Read(ctx, namespace).Err) {
			c.note("namespace %q is not on the cluster, so %s %q is tried in %s", name, obj.GetKind(), obj.GetName(), c.DefaultNamespace)
			obj.SetNamespace(c.DefaultNamespace)
		}
		return nil
	}
	c.namespaces[name] = true
	err := c.Do(ctx, testbed.Request{Verb: testbed.Create, Object: namespace}).Err
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	c.note("namespace %q is not in the input, so it was supplied", name)
	return err
}

func (c *checker) supplyInitialization(ctx context.Context, objects []manifest.Object) error {
	c.note("the input has no DSCInitialization, so a default one was supplied")
	namespace := c.Target.Flavour.ApplicationsNamespace
	for _, obj := range objects {
		if api.HoldsApplications(obj.Unstructured) {
			namespace = obj.GetName()
		}
	}
	return c.Initialize(ctx, map[string]any{"applicationsNamespace": namespace})
}

// applyOld applies the manifests of --from, and forgets the defects that they show.
func (c *checker) applyOld(ctx context.Context) error {
	if len(c.input.Old) == 0 {
		return nil
	}
	for _, source := range testbed.InOrder(c.input.Old) {
		if !judged(source) {
			continue
		}
		err := c.applyOldObject(ctx, source)
		if err != nil {
			return fmt.Errorf("applying the old %s %q: %w", source.GetKind(), source.GetName(), err)
		}
	}
	err := c.WaitUntilIdle(ctx)
	c.cluster.TakeDefectHits()
	return err
}

// applyOldObject is lenient, as an upgrade is: a field that the release no longer has is dropped, and the object stays.
func (c *checker) applyOldObject(ctx context.Context, source manifest.Object) error {
	obj := testbed.Portable(source.Unstructured)
	c.setConnectionsAside(source, obj)
	err := c.supplyNamespace(ctx, obj)
	if err != nil {
		return err
	}
	selectImage(obj)
	err = c.Do(ctx, testbed.Request{Verb: testbed.Create, Object: obj, Lenient: true}).Err
	if classify(err) == refused || apierrors.IsAlreadyExists(err) {
		file, line := c.input.Locate(source)
		c.note("the old %s at %s:%d is refused, so its successor is checked as new: %v", obj.GetKind(), file, line, err)
		return nil
	}
	if err != nil {
		return err
	}
	c.applied[keyOf(obj)] = obj
	if api.UsualName(kindOf(source)) == "" || !c.reconciles() {
		return nil
	}
	_, err = c.WaitUntilReconciled(ctx, obj)
	if errors.Is(err, testbed.ErrIgnored) {
		return nil
	}
	return err
}
