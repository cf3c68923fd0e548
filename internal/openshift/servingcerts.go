package openshift

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/controllers"
	"github.com/odhsim/odhsim/internal/controlplane"
	"github.com/odhsim/odhsim/internal/install"
)

const serviceCAManager = client.FieldOwner("service-ca")

func annotated(key string) builder.Predicates {
	return builder.WithPredicates(predicate.NewPredicateFuncs(func(obj client.Object) bool { return obj.GetAnnotations()[key] != "" }))
}

// AddServingCertificates gives a Secret with a certificate to each Service that asks for one, and the bundle to each
// ConfigMap that does.
func AddServingCertificates(mgr manager.Manager, authority *controlplane.Authority) error {
	issue := func(ctx context.Context, key client.ObjectKey) error {
		return issueCertificate(ctx, mgr, authority, key)
	}
	err := builder.ControllerManagedBy(mgr).
		Named("service-ca-certificates").
		For(&corev1.Service{}, builder.OnlyMetadata, annotated(api.ServingCertAnnotation)).
		Owns(&corev1.Secret{}, builder.OnlyMetadata).
		Complete(controllers.Reconciler(issue))
	if err != nil {
		return fmt.Errorf("adding the service CA's controller for certificates: %w", err)
	}
	inject := func(ctx context.Context, key client.ObjectKey) error {
		var configMap corev1.ConfigMap
		if err := mgr.GetAPIReader().Get(ctx, key, &configMap); err != nil || configMap.Annotations[api.InjectCAAnnotation] != "true" {
			return err
		}
		patch := install.MergePatch(map[string]any{"data": map[string]any{"service-ca.crt": string(authority.Bundle)}})
		return mgr.GetClient().Patch(ctx, &configMap, patch, serviceCAManager)
	}
	return builder.ControllerManagedBy(mgr).
		Named("service-ca-configmap").
		For(&corev1.ConfigMap{}, builder.OnlyMetadata, annotated(api.InjectCAAnnotation)).
		Complete(controllers.Reconciler(inject))
}

// issueCertificate leaves a Secret that is already there alone.
func issueCertificate(ctx context.Context, mgr manager.Manager, authority *controlplane.Authority, key client.ObjectKey) error {
	var service corev1.Service
	if err := mgr.GetAPIReader().Get(ctx, key, &service); err != nil {
		return err
	}
	name := service.Annotations[api.ServingCertAnnotation]
	if name == "" || service.DeletionTimestamp != nil {
		return nil
	}
	host := service.Name + "." + service.Namespace + ".svc"
	certificate, privateKey, err := authority.Issue(host, host+".cluster.local")
	if err != nil {
		return err
	}
	secret := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: service.Namespace, Name: name},
		Type:       corev1.SecretTypeTLS,
		Data:       map[string][]byte{corev1.TLSCertKey: certificate, corev1.TLSPrivateKeyKey: privateKey},
	}
	if err := controllerutil.SetControllerReference(&service, secret, mgr.GetScheme()); err != nil {
		return err
	}
	return client.IgnoreAlreadyExists(mgr.GetClient().Create(ctx, secret, serviceCAManager))
}
