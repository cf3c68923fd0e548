package capacity

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
)

// customKinds are the workloads of the platform's components. They are users' in any namespace.
var customKinds = []schema.GroupKind{
	api.Notebook.Kind.GroupKind(),
	api.InferenceService.Kind.GroupKind(),
	api.LLMInferenceService.Kind.GroupKind(),
	{Group: "ray.io", Kind: "RayCluster"},
	{Group: "ray.io", Kind: "RayJob"},
	{Group: "kubeflow.org", Kind: "PyTorchJob"},
}

// A snapshot holds every object that the answer depends on.
type snapshot struct {
	namespaces   corev1.NamespaceList
	nodes        corev1.NodeList
	pods         corev1.PodList
	volumeClaims corev1.PersistentVolumeClaimList
	// refusals are the events of controllers that could not create a pod.
	refusals     corev1.EventList
	deployments  appsv1.DeploymentList
	replicaSets  appsv1.ReplicaSetList
	statefulSets appsv1.StatefulSetList
	jobs         batchv1.JobList

	slices        resourcev1.ResourceSliceList
	deviceClaims  resourcev1.ResourceClaimList
	deviceClasses resourcev1.DeviceClassList

	custom          []unstructured.Unstructured
	initializations []unstructured.Unstructured

	clusterQueues []clusterQueue
	localQueues   []localQueue
	tickets       []ticket
}

func readSnapshot(ctx context.Context, c client.Client) (*snapshot, error) {
	s := &snapshot{}
	builtIn := []client.ObjectList{
		&s.namespaces, &s.nodes, &s.deployments, &s.replicaSets, &s.statefulSets, &s.jobs, &s.pods, &s.volumeClaims,
		&s.slices, &s.deviceClaims, &s.deviceClasses,
	}
	for _, list := range builtIn {
		err := c.List(ctx, list)
		if err != nil && !isNotServed(err) {
			return nil, fmt.Errorf("reading the cluster's %T: %w", list, err)
		}
	}
	err := c.List(ctx, &s.refusals, client.MatchingFields{"reason": "FailedCreate"})
	if err != nil {
		return nil, fmt.Errorf("reading the cluster's events: %w", err)
	}
	for _, kind := range customKinds {
		objects, err := listKind(ctx, c, kind)
		if err != nil {
			return nil, err
		}
		s.custom = append(s.custom, objects...)
	}
	s.initializations, err = listKind(ctx, c, api.DSCInitialization.GroupKind())
	if err != nil {
		return nil, err
	}
	return s, s.readKueue(ctx, c)
}

// listKind lists a custom kind in the version that the cluster prefers.
func listKind(ctx context.Context, c client.Client, kind schema.GroupKind) ([]unstructured.Unstructured, error) {
	mapping, err := api.Mapping(c.RESTMapper(), kind)
	if isNotServed(err) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("looking up %s: %w", kind, err)
	}
	list := api.List(mapping.GroupVersionKind)
	err = c.List(ctx, list)
	if err != nil && !isNotServed(err) {
		return nil, fmt.Errorf("reading the cluster's %s objects: %w", kind, err)
	}
	return list.Items, nil
}

// isNotServed also covers a kind whose CRD has gone since the client last looked it up.
func isNotServed(err error) bool { return meta.IsNoMatchError(err) || apierrors.IsNotFound(err) }
