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
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/await"
	"github.com/odhsim/odhsim/internal/manifest"
	"github.com/odhsim/odhsim/internal/testbed"
)

// prepare brings the cluster to where it would be just before the input's own objects arrive. A large repository has
// thousands of other objects, so all else is supplied only when a judged object needs it.
func (c *checker) prepare(ctx context.Context) error {
	if c.dryRunsOnly {
		c.note("these are dry runs, so readiness, placement and what objects name are not checked")
		return nil
	}
	objects := slices.Concat(c.input.Old, c.input.Present())
	runsPlatform := slices.ContainsFunc(slices.Concat(c.input.Old, c.input.Objects), isPlatform) || c.needsGivenPlatform()
	// Only controllers look for other operators, whose CRDs take seconds to remove again.
	needsOperators := runsPlatform && (c.reconciles() || c.Memory != nil)
	for _, obj := range objects {
		var err error
		switch {
		case api.HoldsApplications(obj.Unstructured):
			err = c.applyNamespace(ctx, obj)
		case kindOf(obj) == api.Subscription.GroupKind() && needsOperators:
			err = c.subscribe(ctx, obj)
		case configuresPrerequisite(obj) && needsOperators:
			err = c.applyPrerequisiteConfig(ctx, obj)
		}
		if err != nil {
			return fmt.Errorf("%s %q: %w", obj.GetKind(), obj.GetName(), err)
		}
	}
	if c.needsGivenPlatform() {
		err := c.applyEarlier(ctx, c.input.Given, isPlatform)
		if err == nil {
			err = c.keepGivenSettings(ctx)
		}
		if err != nil {
			return fmt.Errorf("applying the platform: %w", err)
		}
	}
	// The platform's objects that are deleted would be in the way of their successors.
	stays := func(old manifest.Object) bool { return !isPlatform(old) || !c.isDeleted(old) }
	err := c.applyEarlier(ctx, c.input.Old, stays)
	if err != nil {
		return fmt.Errorf("applying the old manifests: %w", err)
	}
	return nil
}

// needsGivenPlatform reports whether a verdict may depend on a running platform that is judged on another cluster.
// Mostly its manifests tell enough.
func (c *checker) needsGivenPlatform() bool {
	if !slices.ContainsFunc(c.input.Given, isPlatform) || slices.ContainsFunc(c.input.Objects, isPlatform) {
		return false
	}
	// The operator makes the default queues, and may refuse a workload that names none.
	kueueMatters := c.hasFleet() || c.Release.Has("kueue-label-webhook")
	checksQueues := kueueMatters && switchesOn(c.tree.present[api.DataScienceCluster.GroupKind()], "kueue")
	return c.Target.Kind != testbed.Reference || c.Memory != nil || checksQueues || slices.ContainsFunc(c.input.Objects, isOwned)
}

// supplyPlatformFor sees to what the platform's controllers must have before an object arrives.
func (c *checker) supplyPlatformFor(ctx context.Context, obj manifest.Object) error {
	if c.dryRunsOnly {
		return nil
	}
	if isPreflight(obj) {
		return c.applyAllSupport(ctx, c.tree.present[api.Module.GroupKind()])
	}
	isCluster := kindOf(obj) == api.DataScienceCluster.GroupKind()
	namesDefault := obj.GetAnnotations()[api.ProfileAnnotation] == api.DefaultProfile
	if !c.reconciles() || !isCluster && !namesDefault {
		return nil
	}
	err := c.supplyInitialization(ctx)
	if err != nil {
		return fmt.Errorf("supplying a DSCInitialization: %w", err)
	}
	if !isCluster {
		return nil
	}
	return c.supplyPlatformInputs(ctx)
}

func (c *checker) applyNamespace(ctx context.Context, source manifest.Object) error {
	namespace := api.Object(api.Namespace, "", source.GetName())
	namespace.SetLabels(source.GetLabels())
	namespace.SetAnnotations(source.GetAnnotations())
	err := c.createOrPatch(ctx, namespace)
	if classify(err) == unanswered {
		return err
	}
	if err != nil {
		c.warnNotApplied(source, err)
		return nil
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
	written, found := c.tree.present.find(api.Namespace.GroupKind(), anyNamespace, name)
	if found {
		err := c.applyNamespace(ctx, written)
		if err != nil || c.namespaces[name] {
			return err
		}
	}
	c.namespaces[name] = true
	err := c.Do(ctx, testbed.Request{Verb: testbed.Create, Object: namespace}).Err
	return client.IgnoreAlreadyExists(err)
}

// supplyInitialization makes one unless the cluster has one, as the operator does when it is installed.
func (c *checker) supplyInitialization(ctx context.Context) error {
	stored, err := await.Query{Kind: api.DSCInitialization}.List(ctx, c.Client)
	if err != nil || len(stored.Items) > 0 {
		return err
	}
	if len(c.tree.present[api.DSCInitialization.GroupKind()]) == 0 {
		c.note("the input has no DSCInitialization, so a default one was supplied")
	}
	return c.Initialize(ctx, map[string]any{"applicationsNamespace": c.applicationsNamespace()})
}

// applicationsNamespace is where the platform's components run.
func (c *checker) applicationsNamespace() string {
	namespace := c.Target.Flavour.ApplicationsNamespace
	for _, obj := range c.tree.present[api.Namespace.GroupKind()] {
		if api.HoldsApplications(obj.Unstructured) {
			namespace = obj.GetName()
		}
	}
	return namespace
}

// applyEarlier applies manifests that get no verdict here, and forgets the defects that they show.
func (c *checker) applyEarlier(ctx context.Context, objects []manifest.Object, wanted func(manifest.Object) bool) error {
	applied := false
	for _, source := range testbed.InOrder(objects) {
		if !isAmong(kindOf(source), mainKinds) || !wanted(source) {
			continue
		}
		applied = true
		err := c.applyEarlierObject(ctx, source)
		if err != nil {
			return fmt.Errorf("%s %q: %w", source.GetKind(), source.GetName(), err)
		}
	}
	if !applied {
		return nil
	}
	err := c.WaitUntilIdle(ctx)
	c.cluster.TakeDefectHits()
	return err
}

// applyEarlierObject is lenient, as an upgrade is: a field that the release no longer has is dropped, and the object stays.
func (c *checker) applyEarlierObject(ctx context.Context, source manifest.Object) error {
	obj := testbed.Portable(source.Unstructured)
	setConnectionsAside(source, obj, func(string) bool { return false })
	err := c.supplyPlatformFor(ctx, source)
	if err != nil {
		return err
	}
	err = c.supplyNamespace(ctx, obj)
	if err != nil {
		return err
	}
	selectImage(obj)
	err = c.Do(ctx, testbed.Request{Verb: testbed.Create, Object: obj, Lenient: true}).Err
	if classify(err) == refused || apierrors.IsAlreadyExists(err) {
		file, line := c.input.Locate(source)
		c.note("the earlier %s at %s:%d is refused, so the rest is checked without it: %v", obj.GetKind(), file, line, err)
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
