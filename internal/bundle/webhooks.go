package bundle

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	operators "github.com/operator-framework/api/pkg/operators/v1alpha1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/odhsim/odhsim/internal/api"
)

const defaultWebhookPort = 443

var webhookTypes = []operators.WebhookAdmissionType{
	operators.ValidatingAdmissionWebhook, operators.MutatingAdmissionWebhook, operators.ConversionWebhook,
}

// certificateMounts are the two places in which OLM puts the certificate.
var certificateMounts = []struct{ volume, folder, certificate, key string }{
	{"apiservice-cert", "/apiserver.local.config/certificates", "apiserver.crt", "apiserver.key"},
	{"webhook-cert", "/tmp/k8s-webhook-server/serving-certs", "tls.crt", "tls.key"},
}

// webhooks returns the definitions, each with its port.
func (in *installation) webhooks() []operators.WebhookDescription {
	webhooks := slices.Clone(in.csv.Spec.WebhookDefinitions)
	for i := range webhooks {
		webhooks[i].ContainerPort = cmp.Or(webhooks[i].ContainerPort, defaultWebhookPort)
	}
	return webhooks
}

func serviceName(deployment string) string {
	return strings.ReplaceAll(deployment, ".", "-") + "-service"
}

// serveWebhooks gives a deployment that has webhooks its Service, and mounts that Service's certificate.
func (in *installation) serveWebhooks(deployment *operators.StrategyDeploymentSpec) {
	var ports []corev1.ServicePort
	for _, webhook := range in.webhooks() {
		listed := slices.ContainsFunc(ports, func(port corev1.ServicePort) bool { return port.Port == webhook.ContainerPort })
		if webhook.DeploymentName != deployment.Name || listed {
			continue
		}
		target := cmp.Or(webhook.TargetPort, new(intstr.FromInt32(webhook.ContainerPort)))
		ports = append(ports, corev1.ServicePort{Name: fmt.Sprint(webhook.ContainerPort), Port: webhook.ContainerPort, TargetPort: *target})
	}
	if len(ports) == 0 {
		return
	}
	name := serviceName(deployment.Name)
	secret := name + "-cert"
	spec := corev1.ServiceSpec{Ports: ports}
	if deployment.Spec.Selector != nil {
		spec.Selector = deployment.Spec.Selector.MatchLabels
	}
	service := in.add(api.Kind("v1", "Service"), in.namespace, name, fields{"spec": spec})
	// OLM has a certificate authority of its own for each operator. Here the service CA does its work.
	service.SetAnnotations(map[string]string{api.ServingCertAnnotation: secret})
	mountCertificate(&deployment.Spec.Template.Spec, secret)
}

// mountCertificate replaces any volume of the same name, and any mount of the same name or place.
func mountCertificate(pod *corev1.PodSpec, secret string) {
	for _, place := range certificateMounts {
		items := []corev1.KeyToPath{{Key: corev1.TLSCertKey, Path: place.certificate}, {Key: corev1.TLSPrivateKeyKey, Path: place.key}}
		source := corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: secret, Items: items}}
		pod.Volumes = slices.DeleteFunc(pod.Volumes, func(volume corev1.Volume) bool { return volume.Name == place.volume })
		pod.Volumes = append(pod.Volumes, corev1.Volume{Name: place.volume, VolumeSource: source})
		inTheWay := func(mount corev1.VolumeMount) bool {
			return mount.Name == place.volume || mount.MountPath == place.folder
		}
		for i := range pod.Containers {
			container := &pod.Containers[i]
			container.VolumeMounts = slices.DeleteFunc(container.VolumeMounts, inTheWay)
			container.VolumeMounts = append(container.VolumeMounts, corev1.VolumeMount{Name: place.volume, MountPath: place.folder})
		}
	}
}

func (in *installation) addWebhooks() {
	var namespaces *metav1.LabelSelector
	if !in.everywhere {
		namespaces = &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: in.namespace}}
	}
	for i, webhook := range in.webhooks() {
		// OLM generates each name from the webhook's, so the server calls them in the order of those.
		name := fmt.Sprint(webhook.GenerateName, "-", i)
		switch webhook.Type {
		case operators.ValidatingAdmissionWebhook:
			in.addConfiguration("ValidatingWebhookConfiguration", name, webhook.GetValidatingWebhook(in.namespace, namespaces, nil))
		case operators.MutatingAdmissionWebhook:
			in.addConfiguration("MutatingWebhookConfiguration", name, webhook.GetMutatingWebhook(in.namespace, namespaces, nil))
		case operators.ConversionWebhook:
			in.addConversion(webhook)
		}
	}
}

func (in *installation) addConfiguration(kind, name string, webhook any) {
	configuration := in.add(admissionv1.SchemeGroupVersion.WithKind(kind), "", name, fields{"webhooks": []any{webhook}})
	configuration.SetAnnotations(map[string]string{api.InjectCAAnnotation: "true"})
}

func (in *installation) addConversion(webhook operators.WebhookDescription) {
	service := fields{"namespace": in.namespace, "name": serviceName(webhook.DeploymentName), "port": int64(webhook.ContainerPort)}
	if webhook.WebhookPath != nil {
		service["path"] = *webhook.WebhookPath
	}
	var versions []any
	for _, version := range webhook.AdmissionReviewVersions {
		versions = append(versions, version)
	}
	conversion := fields{
		"strategy": "Webhook",
		"webhook":  fields{"conversionReviewVersions": versions, "clientConfig": fields{"service": service}},
	}
	for _, crd := range in.objects {
		if crd.GroupVersionKind() == api.CRD && slices.Contains(webhook.ConversionCRDs, crd.GetName()) {
			// A CRD whose spec is no mapping is refused when it is read as one.
			_ = unstructured.SetNestedMap(crd.Object, conversion, "spec", "conversion")
			crd.SetAnnotations(labels.Merge(crd.GetAnnotations(), map[string]string{api.InjectCAAnnotation: "true"}))
		}
	}
}
