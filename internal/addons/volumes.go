package addons

import (
	"context"
	"crypto/sha256"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/odhsim/odhsim/internal/controllers"
	"github.com/odhsim/odhsim/internal/install"
)

// boundAnnotation tells the scheduler that a claim's pods need wait no longer.
const boundAnnotation = "pv.kubernetes.io/bind-completed"

// volumes binds each claim, whatever its class, to a volume that holds nothing and goes with it.
type volumes struct{}

func (volumes) addTo(mgr manager.Manager) error {
	pass := func(ctx context.Context, key client.ObjectKey) error {
		return syncClaim(ctx, mgr.GetAPIReader(), mgr.GetClient(), key)
	}
	return builder.ControllerManagedBy(mgr).For(&corev1.PersistentVolumeClaim{}).Complete(controllers.Reconciler(pass))
}

func syncClaim(ctx context.Context, live client.Reader, c client.Client, key client.ObjectKey) error {
	claim := &corev1.PersistentVolumeClaim{}
	err := live.Get(ctx, key, claim)
	if client.IgnoreNotFound(err) != nil {
		return err
	}
	isGone := err != nil
	// The volume is named after the claim's name, since that is all that is known of a claim that has gone.
	digest := sha256.Sum256([]byte(key.String()))
	name := fmt.Sprintf("pvc-%x", digest[:16])
	if isGone {
		return c.Delete(ctx, &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: name}})
	}
	wantsAnother := claim.Spec.VolumeName != "" && claim.Spec.VolumeName != name
	if wantsAnother || claim.DeletionTimestamp != nil || claim.Status.Phase == corev1.ClaimBound {
		return nil
	}
	volume, err := provision(ctx, c, name, claim)
	if err != nil {
		return fmt.Errorf("making a volume for the claim %s: %w", key, err)
	}
	claim.Spec.VolumeName = name
	metav1.SetMetaDataAnnotation(&claim.ObjectMeta, boundAnnotation, "yes")
	if err := c.Update(ctx, claim); err != nil {
		return err
	}
	claim.Status.Phase = corev1.ClaimBound
	claim.Status.AccessModes = volume.Spec.AccessModes
	claim.Status.Capacity = volume.Spec.Capacity
	return c.Status().Update(ctx, claim)
}

func provision(ctx context.Context, c client.Client, name string, claim *corev1.PersistentVolumeClaim) (*corev1.PersistentVolume, error) {
	volume := &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{MadeForLabel: "PersistentVolumeClaim"}},
		Spec: corev1.PersistentVolumeSpec{
			AccessModes: claim.Spec.AccessModes,
			Capacity:    corev1.ResourceList{corev1.ResourceStorage: *claim.Spec.Resources.Requests.Storage()},
			VolumeMode:  claim.Spec.VolumeMode,
			ClaimRef:    &corev1.ObjectReference{Namespace: claim.Namespace, Name: claim.Name},
			PersistentVolumeSource: corev1.PersistentVolumeSource{
				CSI: &corev1.CSIPersistentVolumeSource{Driver: "volumes.odhsim.io", VolumeHandle: name},
			},
			PersistentVolumeReclaimPolicy: corev1.PersistentVolumeReclaimDelete,
		},
	}
	err := c.Create(ctx, volume)
	if client.IgnoreAlreadyExists(err) != nil {
		return nil, err
	}
	// Admission adds a finalizer, and the controller that would take it off does not run.
	if err := c.Patch(ctx, volume, install.MergePatch(fields{"metadata": fields{"finalizers": nil}})); err != nil {
		return nil, err
	}
	return volume, c.Status().Patch(ctx, volume, install.MergePatch(fields{"status": fields{"phase": corev1.VolumeBound}}))
}
