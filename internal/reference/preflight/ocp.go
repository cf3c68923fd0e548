package preflight

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/api/kmm/v1beta2"
	"github.com/odhsim/odhsim/internal/controllers"
	"github.com/odhsim/odhsim/internal/install"
)

// An ocpReconciler gives each PreflightValidationOCP a PreflightValidation of the same name, and copies its status back.
type ocpReconciler struct {
	*reconciler
	// namesKernel is false for a release that finds the kernel in a release image of OpenShift. That is done once, and later
	// changes of the spec are not followed.
	namesKernel bool
}

func (o *ocpReconciler) addTo(mgr manager.Manager) error {
	return builder.ControllerManagedBy(mgr).
		For(&v1beta2.PreflightValidationOCP{}, specChanged).
		Owns(&v1beta2.PreflightValidation{}).
		Complete(controllers.Reconciler(o.reconcile))
}

func (o *ocpReconciler) reconcile(ctx context.Context, key client.ObjectKey) error {
	front := &v1beta2.PreflightValidationOCP{}
	err := o.live.Get(ctx, key, front)
	if err != nil || front.DeletionTimestamp != nil {
		return err
	}
	validation := &v1beta2.PreflightValidation{}
	err = o.live.Get(ctx, key, validation)
	if apierrors.IsNotFound(err) {
		return o.create(ctx, front)
	}
	if err != nil {
		return err
	}
	if o.namesKernel {
		err = o.follow(ctx, front, validation)
		if err != nil {
			return err
		}
	}
	if reflect.DeepEqual(front.Status, validation.Status) {
		return nil
	}
	return o.Status().Patch(ctx, front, install.StatusPatch(front, validation.Status))
}

func (o *ocpReconciler) create(ctx context.Context, front *v1beta2.PreflightValidationOCP) error {
	validation := &v1beta2.PreflightValidation{Spec: specOf(front)}
	validation.Name = front.Name
	validation.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(front, api.PreflightValidationOCP)}
	if !o.namesKernel {
		kernel, err := o.kernelOfRelease(ctx, front.Spec)
		if err != nil {
			return fmt.Errorf("finding the kernel of release image %s: %w", front.Spec.ReleaseImage, err)
		}
		validation.Spec.KernelVersion = kernel
	}
	return o.Create(ctx, validation)
}

func specOf(front *v1beta2.PreflightValidationOCP) v1beta2.Spec {
	return v1beta2.Spec{KernelVersion: front.Spec.KernelVersion, PushBuiltImage: front.Spec.PushBuiltImage}
}

// follow gives a validation the front's spec, and adopts one that was there first.
func (o *ocpReconciler) follow(ctx context.Context, front *v1beta2.PreflightValidationOCP, validation *v1beta2.PreflightValidation) error {
	if validation.Spec == specOf(front) && metav1.IsControlledBy(validation, front) {
		return nil
	}
	difference := client.MergeFrom(validation.DeepCopy())
	validation.Spec = specOf(front)
	err := controllerutil.SetControllerReference(front, validation, api.Scheme)
	if err != nil {
		return err
	}
	return o.Patch(ctx, validation, difference)
}

// kernelOfRelease goes from a release image to its driver toolkit, which says what kernels it is for.
func (o *ocpReconciler) kernelOfRelease(ctx context.Context, spec v1beta2.OCPSpec) (string, error) {
	toolkit, err := o.toolkitOfRelease(ctx, spec.ReleaseImage)
	if err != nil {
		return "", err
	}
	var kernels map[string]string
	err = o.readJSON(ctx, toolkit, "etc/driver-toolkit-release.json", &kernels)
	if err != nil {
		return "", err
	}
	field := "KERNEL_VERSION"
	if spec.UseRTKernel {
		field = "RT_KERNEL_VERSION"
	}
	if kernels[field] == "" {
		return "", fmt.Errorf("its driver toolkit %s has no %s", toolkit, field)
	}
	return kernels[field], nil
}

func (o *ocpReconciler) toolkitOfRelease(ctx context.Context, releaseImage string) (string, error) {
	var stream struct {
		Spec struct {
			Tags []struct {
				Name string
				From struct{ Name string }
			}
		}
	}
	err := o.readJSON(ctx, releaseImage, "release-manifests/image-references", &stream)
	if err != nil {
		return "", err
	}
	for _, tag := range stream.Spec.Tags {
		if tag.Name == "driver-toolkit" {
			return tag.From.Name, nil
		}
	}
	return "", fmt.Errorf("%s refers to no driver-toolkit", releaseImage)
}

func (o *ocpReconciler) readJSON(ctx context.Context, image, file string, into any) error {
	content, err := o.registry.ReadFile(ctx, image, file)
	if err != nil {
		return err
	}
	err = json.Unmarshal(content, into)
	if err != nil {
		return fmt.Errorf("reading %s in %s: %w", file, image, err)
	}
	return nil
}
