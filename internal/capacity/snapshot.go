package capacity

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/workloads"
)

// A snapshot holds every object that the answer depends on.
type snapshot struct {
	namespaces   corev1.NamespaceList
	nodes        corev1.NodeList
	pods         corev1.PodList
	deployments  appsv1.DeploymentList
	replicaSets  appsv1.ReplicaSetList
	statefulSets appsv1.StatefulSetList
	jobs         batchv1.JobList

	// refusals are the events of controllers that could not create a pod.
	refusals    corev1.EventList
	preemptions corev1.EventList
	// unqueued are the events of objects for which Kueue could not make a ticket.
	unqueued corev1.EventList

	volumeClaims   corev1.PersistentVolumeClaimList
	volumes        corev1.PersistentVolumeList
	storageClasses storagev1.StorageClassList

	slices         resourcev1.ResourceSliceList
	deviceClaims   resourcev1.ResourceClaimList
	deviceClasses  resourcev1.DeviceClassList
	claimTemplates resourcev1.ResourceClaimTemplateList

	custom          []unstructured.Unstructured
	runtimes        []unstructured.Unstructured
	initializations []unstructured.Unstructured

	clusterQueues []clusterQueue
	localQueues   []localQueue
	flavors       []resourceFlavor
	tickets       []ticket
}

// readSnapshot reads owners before what they own, so that nothing is missed that was made for an object that it holds.
func readSnapshot(ctx context.Context, c client.Client) (*snapshot, error) {
	s := &snapshot{}
	err := s.readCustom(ctx, c)
	if err != nil {
		return nil, err
	}
	builtIn := []client.ObjectList{
		&s.namespaces, &s.nodes, &s.deployments, &s.replicaSets, &s.statefulSets, &s.jobs, &s.pods,
		&s.volumeClaims, &s.volumes, &s.storageClasses, &s.slices, &s.deviceClaims, &s.deviceClasses, &s.claimTemplates,
	}
	for _, list := range builtIn {
		err = c.List(ctx, list)
		if err != nil && !isNotServed(err) {
			return nil, fmt.Errorf("reading the cluster's %T: %w", list, err)
		}
	}
	err = s.readKueue(ctx, c)
	if err != nil {
		return nil, err
	}
	byReason := map[string]*corev1.EventList{"FailedCreate": &s.refusals, "Preempted": &s.preemptions, "ErrWorkloadCompose": &s.unqueued}
	for reason, events := range byReason {
		err = c.List(ctx, events, client.MatchingFields{"reason": reason})
		if err != nil {
			return nil, fmt.Errorf("reading the cluster's events: %w", err)
		}
	}
	return s, nil
}

func (s *snapshot) readCustom(ctx context.Context, c client.Client) error {
	wanted := []struct {
		kinds []schema.GroupVersionKind
		into  *[]unstructured.Unstructured
	}{
		{workloads.Kinds(), &s.custom},
		{workloads.RuntimeKinds, &s.runtimes},
		{[]schema.GroupVersionKind{api.DSCInitialization}, &s.initializations},
	}
	for _, part := range wanted {
		for _, kind := range part.kinds {
			objects, err := listKind(ctx, c, kind.GroupKind())
			if err != nil {
				return err
			}
			*part.into = append(*part.into, objects...)
		}
	}
	return nil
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
