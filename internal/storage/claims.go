// Package storage gives the simulated cluster a default StorageClass, and binds claims to volumes that hold nothing.
package storage

import (
	"context"
	"crypto/sha256"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/odhsim/odhsim/internal/controllers"
	"github.com/odhsim/odhsim/internal/install"
)

// boundAnnotation tells the scheduler that a claim's pods need wait no longer.
const boundAnnotation = "pv.kubernetes.io/bind-completed"

// A Binder binds a claim to the volume that it names, or else to a new one that goes with the claim.
type Binder struct {
	// AnyClass has it bind also the claims whose StorageClass does not exist, and those that have none.
	AnyClass bool
	// Labels go on each volume that it makes.
	Labels map[string]string
}

// AddTo adds the binder's controller.
func (b Binder) AddTo(mgr manager.Manager) error {
	unboundClaims := handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, _ client.Object) []reconcile.Request {
		var claims corev1.PersistentVolumeClaimList
		// The cache fails only when the cluster is stopping.
		_ = mgr.GetCache().List(ctx, &claims)
		var requests []reconcile.Request
		for _, claim := range claims.Items {
			if claim.Status.Phase != corev1.ClaimBound {
				requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(&claim)})
			}
		}
		return requests
	})
	pass := func(ctx context.Context, key client.ObjectKey) error {
		return b.sync(ctx, mgr.GetAPIReader(), mgr.GetClient(), key)
	}
	return builder.ControllerManagedBy(mgr).
		For(&corev1.PersistentVolumeClaim{}).
		Watches(&storagev1.StorageClass{}, unboundClaims).
		Watches(&corev1.PersistentVolume{}, unboundClaims).
		Complete(controllers.Reconciler(pass))
}

// sync relies on NotFound being no failure of a pass: a claim waits while its class or its volume is missing.
func (b Binder) sync(ctx context.Context, live client.Reader, c client.Client, key client.ObjectKey) error {
	// The volume is named after the claim's name, since that is all that is known of a claim that has gone.
	digest := sha256.Sum256([]byte(key.String()))
	ownName := fmt.Sprintf("pvc-%x", digest[:16])
	claim := &corev1.PersistentVolumeClaim{}
	err := live.Get(ctx, key, claim)
	if apierrors.IsNotFound(err) {
		return c.Delete(ctx, &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: ownName}})
	}
	if err != nil || claim.DeletionTimestamp != nil || claim.Status.Phase == corev1.ClaimBound {
		return err
	}
	volume := &corev1.PersistentVolume{}
	if claim.Spec.VolumeName != "" && claim.Spec.VolumeName != ownName {
		err = live.Get(ctx, client.ObjectKey{Name: claim.Spec.VolumeName}, volume)
	} else {
		volume, err = b.provision(ctx, live, c, ownName, claim)
	}
	if err != nil {
		return fmt.Errorf("finding a volume for the claim %s: %w", key, err)
	}
	return bind(ctx, c, claim, volume)
}

func bind(ctx context.Context, c client.Client, claim *corev1.PersistentVolumeClaim, volume *corev1.PersistentVolume) error {
	err := c.Status().Patch(ctx, volume, install.MergePatch(map[string]any{"status": map[string]any{"phase": corev1.VolumeBound}}))
	if err != nil {
		return err
	}
	claim.Spec.VolumeName = volume.Name
	metav1.SetMetaDataAnnotation(&claim.ObjectMeta, boundAnnotation, "yes")
	err = c.Update(ctx, claim)
	if err != nil {
		return err
	}
	claim.Status.Phase = corev1.ClaimBound
	claim.Status.AccessModes = volume.Spec.AccessModes
	claim.Status.Capacity = volume.Spec.Capacity
	return c.Status().Update(ctx, claim)
}

// ClassOf returns the name of a claim's StorageClass, or "" if it has none.
func ClassOf(claim *corev1.PersistentVolumeClaim) string {
	if claim.Spec.StorageClassName == nil {
		return claim.Annotations[corev1.BetaStorageClassAnnotation]
	}
	return *claim.Spec.StorageClassName
}

func (b Binder) provision(
	ctx context.Context, live client.Reader, c client.Client, name string, claim *corev1.PersistentVolumeClaim,
) (*corev1.PersistentVolume, error) {
	if !b.AnyClass {
		err := requireClass(ctx, live, ClassOf(claim))
		if err != nil {
			return nil, err
		}
	}
	volume := &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: b.Labels},
		Spec: corev1.PersistentVolumeSpec{
			AccessModes:      claim.Spec.AccessModes,
			Capacity:         corev1.ResourceList{corev1.ResourceStorage: *claim.Spec.Resources.Requests.Storage()},
			VolumeMode:       claim.Spec.VolumeMode,
			StorageClassName: ClassOf(claim),
			ClaimRef:         &corev1.ObjectReference{Namespace: claim.Namespace, Name: claim.Name},
			PersistentVolumeSource: corev1.PersistentVolumeSource{
				CSI: &corev1.CSIPersistentVolumeSource{Driver: DefaultClass, VolumeHandle: name},
			},
			PersistentVolumeReclaimPolicy: corev1.PersistentVolumeReclaimDelete,
		},
	}
	err := c.Create(ctx, volume)
	if client.IgnoreAlreadyExists(err) != nil {
		return nil, err
	}
	// Admission adds a finalizer, and the controller that would take it off does not run.
	err = c.Patch(ctx, volume, install.MergePatch(map[string]any{"metadata": map[string]any{"finalizers": nil}}))
	return volume, err
}

func requireClass(ctx context.Context, live client.Reader, name string) error {
	if name == "" {
		return apierrors.NewNotFound(storagev1.Resource("storageclasses"), name)
	}
	return live.Get(ctx, client.ObjectKey{Name: name}, &storagev1.StorageClass{})
}
