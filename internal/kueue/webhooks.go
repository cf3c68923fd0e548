package kueue

import (
	"context"
	"fmt"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// The Service stays once it is made, as the CRDs that name it do.
	serviceNamespace = metav1.NamespaceSystem
	serviceName      = "odhsim-kueue"

	// webhookTimeout is the longest that the API server allows. A call may have to wait for Kueue to start.
	webhookTimeout = 30
)

var (
	onCreation = []admissionv1.OperationType{admissionv1.Create}
	onWrites   = []admissionv1.OperationType{admissionv1.Create, admissionv1.Update}
)

// A hook is one admission webhook.
type hook struct {
	name  string
	path  string
	rules []admissionv1.RuleWithOperations
}

var mutatingHooks = []hook{
	kueuesOwn("mutate", "ClusterQueue", onCreation, "clusterqueues"),
	kueuesOwn("mutate", "ResourceFlavor", onCreation, "resourceflavors"),
	kueuesOwn("mutate", "Workload", onCreation, "workloads"),
	{name: "mpod.kb.io", path: PodPath, rules: []admissionv1.RuleWithOperations{rule(onCreation, "", "v1", "pods")}},
	{name: "queues.odhsim.io", path: OwnerPath, rules: []admissionv1.RuleWithOperations{
		rule(onWrites, "apps", "v1", "deployments", "statefulsets"),
		rule(onCreation, "batch", "v1", "jobs"),
		rule(onCreation, "ray.io", "v1", "rayclusters", "rayjobs"),
		rule(onCreation, "kubeflow.org", "v1", "pytorchjobs"),
	}},
}

var validatingHooks = []hook{
	kueuesOwn("validate", "ClusterQueue", onWrites, "clusterqueues"),
	kueuesOwn("validate", "Cohort", onWrites, "cohorts"),
	kueuesOwn("validate", "ResourceFlavor", onWrites, "resourceflavors"),
	kueuesOwn("validate", "Workload", onWrites, "workloads", "workloads/status"),
}

// kueuesOwn describes a webhook of Kueue's by the name and path that it has on a cluster. verb is "mutate" or "validate".
func kueuesOwn(verb, kind string, operations []admissionv1.OperationType, resources ...string) hook {
	kind = strings.ToLower(kind)
	return hook{
		name:  verb[:1] + kind + ".kb.io",
		path:  "/" + verb + "-kueue-x-k8s-io-v1beta2-" + kind,
		rules: []admissionv1.RuleWithOperations{rule(operations, group, "v1beta2", resources...)},
	}
}

func rule(operations []admissionv1.OperationType, apiGroup, version string, resources ...string) admissionv1.RuleWithOperations {
	return admissionv1.RuleWithOperations{
		Operations: operations,
		Rule:       admissionv1.Rule{APIGroups: []string{apiGroup}, APIVersions: []string{version}, Resources: resources},
	}
}

func (h hook) clientConfig(bundle []byte) admissionv1.WebhookClientConfig {
	service := &admissionv1.ServiceReference{Namespace: serviceNamespace, Name: serviceName, Path: &h.path}
	return admissionv1.WebhookClientConfig{Service: service, CABundle: bundle}
}

// webhookConfigurations apply to the selected namespaces, and to the kinds that have no namespace.
func webhookConfigurations(bundle []byte, namespaces *metav1.LabelSelector) []client.Object {
	mutating := &admissionv1.MutatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: serviceName}}
	for _, h := range mutatingHooks {
		mutating.Webhooks = append(mutating.Webhooks, admissionv1.MutatingWebhook{
			Name:                    h.name,
			ClientConfig:            h.clientConfig(bundle),
			Rules:                   h.rules,
			NamespaceSelector:       namespaces,
			SideEffects:             new(admissionv1.SideEffectClassNone),
			TimeoutSeconds:          new(int32(webhookTimeout)),
			AdmissionReviewVersions: []string{"v1"},
		})
	}
	validating := &admissionv1.ValidatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: serviceName}}
	for _, h := range validatingHooks {
		validating.Webhooks = append(validating.Webhooks, admissionv1.ValidatingWebhook{
			Name:                    h.name,
			ClientConfig:            h.clientConfig(bundle),
			Rules:                   h.rules,
			NamespaceSelector:       namespaces,
			SideEffects:             new(admissionv1.SideEffectClassNone),
			TimeoutSeconds:          new(int32(webhookTimeout)),
			AdmissionReviewVersions: []string{"v1"},
		})
	}
	return []client.Object{mutating, validating}
}

func registerWebhooks(ctx context.Context, c client.Client, bundle []byte, ownNamespace string) error {
	for _, obj := range webhookConfigurations(bundle, ManagedNamespaces(ownNamespace)) {
		err := c.Create(ctx, obj)
		if client.IgnoreAlreadyExists(err) != nil {
			return fmt.Errorf("registering Kueue's webhooks: %w", err)
		}
	}
	return nil
}

func unregisterWebhooks(ctx context.Context, c client.Client) error {
	for _, obj := range webhookConfigurations(nil, nil) {
		err := c.Delete(ctx, obj)
		if client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("removing Kueue's webhooks: %w", err)
		}
	}
	return nil
}

// service is what the webhooks and the CRDs name. address is its route in the control plane's network.
func service(address string) *corev1.Service {
	return &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Namespace: serviceNamespace, Name: serviceName},
		Spec:       corev1.ServiceSpec{ClusterIP: address, Ports: []corev1.ServicePort{{Port: 443}}},
	}
}
