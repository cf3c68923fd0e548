package check

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/await"
	"github.com/odhsim/odhsim/internal/fieldpath"
	"github.com/odhsim/odhsim/internal/manifest"
	"github.com/odhsim/odhsim/internal/storage"
	"github.com/odhsim/odhsim/internal/testbed"
	"github.com/odhsim/odhsim/internal/workloads"
)

// This file applies what decides whether, and where, the pods of the placed workloads run.

var (
	storageClass  = api.Kind("storage.k8s.io/v1", "StorageClass")
	priorityClass = api.Kind("scheduling.k8s.io/v1", "PriorityClass")
	runtimeClass  = api.Kind("node.k8s.io/v1", "RuntimeClass")
	volumeClaim   = api.Kind("v1", "PersistentVolumeClaim")
	resourceQuota = api.Kind("v1", "ResourceQuota")

	// clusterNeeds are applied whole, and in this order.
	clusterNeeds = []schema.GroupKind{
		storageClass.GroupKind(),
		priorityClass.GroupKind(),
		runtimeClass.GroupKind(),
		{Kind: "PersistentVolume"},
		{Group: "resource.k8s.io", Kind: "DeviceClass"},
		{Group: servingRuntime.Group, Kind: "ClusterServingRuntime"},
	}
	// namespaceNeeds are what a workload may name. They may come from elsewhere in the tree, as a profile may.
	namespaceNeeds = []schema.GroupKind{
		servingRuntime,
		localQueue,
		{Group: "resource.k8s.io", Kind: "ResourceClaimTemplate"},
		{Group: "resource.k8s.io", Kind: "ResourceClaim"},
	}
	// namespaceLimits hold for all of a namespace's pods.
	namespaceLimits = []schema.GroupKind{{Kind: "LimitRange"}, resourceQuota.GroupKind()}
)

func (c *checker) supplyForPods(ctx context.Context) error {
	for _, p := range c.placings {
		err := c.supplyNamespace(ctx, p.entry.sent)
		if err != nil {
			return err
		}
	}
	for _, kind := range clusterNeeds {
		err := c.applyAllSupport(ctx, c.tree.present[kind])
		if err != nil {
			return err
		}
	}
	err := c.supplyQueues(ctx)
	if err != nil {
		return err
	}
	for _, p := range c.placings {
		err = c.supplyBeside(ctx, p.entry)
		if err != nil {
			return fmt.Errorf("for %s: %w", p.entry.Name, err)
		}
	}
	return c.Await(ctx, await.Query{Kind: resourceQuota}, quotasAreCounted)
}

// quotasAreCounted holds once admission can go by each ResourceQuota. Until then it refuses every pod.
func quotasAreCounted(quotas []unstructured.Unstructured) error {
	for _, quota := range quotas {
		hard, _, _ := unstructured.NestedMap(quota.Object, "spec", "hard")
		counted, _, _ := unstructured.NestedMap(quota.Object, "status", "hard")
		if len(counted) < len(hard) {
			return fmt.Errorf("the ResourceQuota %s has no status", quota.GetName())
		}
	}
	return nil
}

// supplyBeside applies what one workload needs in its namespace. A manifest that names no namespace matches any.
func (c *checker) supplyBeside(ctx context.Context, e *entry) error {
	namespace := e.sent.GetNamespace()
	var objects []manifest.Object
	for _, kind := range namespaceLimits {
		objects = append(objects, c.tree.present[kind]...)
	}
	objects = slices.DeleteFunc(objects, func(obj manifest.Object) bool { return cmp.Or(obj.GetNamespace(), namespace) != namespace })
	for _, kind := range namespaceNeeds {
		for _, obj := range c.tree.anywhere(kind) {
			if obj.GetNamespace() == namespace || obj.GetNamespace() == anyNamespace || e.source.GetNamespace() == anyNamespace {
				objects = append(objects, obj)
			}
		}
	}
	for _, obj := range slices.Backward(objects) {
		err := c.applySupport(ctx, obj, namespace)
		if err != nil {
			return err
		}
	}
	for _, spec := range c.podSpecsOf(e) {
		err := c.supplyForPod(ctx, e, spec)
		if err != nil {
			return err
		}
	}
	return c.supplyClassesOfTemplates(ctx, e)
}

// podSpecsOf leaves out what cannot be read, which the cluster reports when it gets the workload.
func (c *checker) podSpecsOf(e *entry) []corev1.PodSpec {
	if isPlain(e.source) {
		path := fieldpath.Path{"spec", "template", "spec"}
		if kindOf(e.source) == api.Pod.GroupKind() {
			path = specPath
		}
		var spec corev1.PodSpec
		_ = api.Reshape(path.In(e.sent.Object), &spec)
		return []corev1.PodSpec{spec}
	}
	var runtimes []unstructured.Unstructured
	for _, kind := range workloads.RuntimeKinds {
		for _, runtime := range c.tree.anywhere(kind.GroupKind()) {
			runtimes = append(runtimes, *runtime.Unstructured)
		}
	}
	var specs []corev1.PodSpec
	for _, group := range workloads.PlanOf(e.sent, runtimes).Groups {
		specs = append(specs, group.Template.Spec)
	}
	return specs
}

func (c *checker) supplyForPod(ctx context.Context, e *entry, spec corev1.PodSpec) error {
	account := api.Object(serviceAccount, e.sent.GetNamespace(), cmp.Or(spec.ServiceAccountName, spec.DeprecatedServiceAccount))
	priority := api.Object(priorityClass, "", spec.PriorityClassName)
	priority.Object["value"] = int64(0)
	runtime := api.Object(runtimeClass, "", *cmp.Or(spec.RuntimeClassName, new("")))
	runtime.Object["handler"] = "assumed"
	for _, obj := range []*unstructured.Unstructured{account, priority, runtime} {
		err := c.assume(ctx, obj)
		if err != nil {
			return err
		}
	}
	for _, volume := range spec.Volumes {
		if volume.PersistentVolumeClaim == nil {
			continue
		}
		err := c.supplyClaim(ctx, e, volume.PersistentVolumeClaim.ClaimName)
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *checker) supplyClaim(ctx context.Context, e *entry, name string) error {
	source, found := c.tree.present.find(volumeClaim.GroupKind(), e.source.GetNamespace(), name)
	if !found {
		source, found = c.tree.elsewhere.find(volumeClaim.GroupKind(), e.source.GetNamespace(), name)
	}
	if !found {
		return nil
	}
	err := c.assumeClassOf(ctx, source.Object)
	if err != nil {
		return err
	}
	return c.applySupport(ctx, source, e.sent.GetNamespace())
}

// supplyClassesOfTemplates sees to the claims that a StatefulSet makes itself.
func (c *checker) supplyClassesOfTemplates(ctx context.Context, e *entry) error {
	templates, _ := specPath.Child("volumeClaimTemplates").In(e.sent.Object).([]any)
	for _, template := range templates {
		err := c.assumeClassOf(ctx, template)
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *checker) assumeClassOf(ctx context.Context, written any) error {
	var claim corev1.PersistentVolumeClaim
	// The server says what is wrong with a claim that cannot be read.
	_ = api.Reshape(written, &claim)
	class := api.Object(storageClass, "", storage.ClassOf(&claim))
	class.Object["provisioner"] = storage.DefaultClass
	return c.assume(ctx, class)
}

// assume makes something that a pod names, and that clusters mostly get from their installer or an operator, unless it exists.
func (c *checker) assume(ctx context.Context, obj *unstructured.Unstructured) error {
	if obj.GetName() == "" || c.supplied[keyOf(obj)] {
		return nil
	}
	c.supplied[keyOf(obj)] = true
	if c.Read(ctx, obj).Err == nil {
		return nil
	}
	err := c.Do(ctx, testbed.Request{Verb: testbed.Create, Object: obj}).Err
	if classify(err) == unanswered {
		return fmt.Errorf("creating the %s %q: %w", obj.GetKind(), obj.GetName(), err)
	}
	if err == nil && obj.GroupVersionKind() != serviceAccount {
		c.note("the %s %q is not in the input, so a plain one was supplied", obj.GetKind(), obj.GetName())
	}
	return nil
}
