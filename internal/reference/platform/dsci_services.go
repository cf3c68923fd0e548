package platform

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/api/common"
	infrav1 "github.com/odhsim/odhsim/internal/api/infrastructure/v1"
	services "github.com/odhsim/odhsim/internal/api/services/v1alpha1"
	"github.com/odhsim/odhsim/internal/defects"
	"github.com/odhsim/odhsim/internal/reference/engine"
)

// applyMonitoring keeps the Monitoring object while monitoring is managed, and deletes it otherwise.
func (p dsciPass) applyMonitoring(ctx context.Context) error {
	name := api.UsualName(api.Monitoring.GroupKind())
	if p.dsci.Spec.Monitoring.ManagementState != common.Managed {
		live, err := engine.Find(ctx, p.Client, api.Monitoring, "", name)
		if live == nil {
			return err
		}
		return client.IgnoreNotFound(p.Client.Delete(ctx, live))
	}
	monitoring := engine.Object(api.Monitoring, "", name, engine.Fields{"spec": p.monitoringSpec(ctx)})
	monitoring.SetOwnerReferences([]metav1.OwnerReference{{
		APIVersion: api.DSCInitialization.GroupVersion().String(),
		Kind:       api.DSCInitialization.Kind,
		Name:       p.dsci.Name,
		UID:        p.dsci.UID,
	}})
	return p.ForceApply(ctx, monitoring, dsciFieldManager)
}

func (p dsciPass) monitoringSpec(ctx context.Context) services.MonitoringSpec {
	spec := p.dsci.Spec.Monitoring.MonitoringSpec
	hasStorage := spec.Metrics != nil && spec.Metrics.Storage != nil
	if spec.Metrics != nil && !hasStorage {
		const dropped = "spec.monitoring.metrics.exporters does not reach the Monitoring object"
		if len(spec.Metrics.Exporters) == 0 || p.Defects.Hit(defects.ExportersDropped, dropped) {
			spec.Metrics = nil
		}
	}
	if spec.CollectorReplicas == 0 && (hasStorage || spec.Traces != nil) {
		spec.CollectorReplicas = p.DefaultReplicas(ctx)
	}
	return spec
}

// repeatedFromMonitoring are the conditions of the Monitoring object that the DSCInitialization has too.
var repeatedFromMonitoring = []string{
	"Ready", "ProvisioningSucceeded", "MonitoringStackAvailable", "ThanosQuerierAvailable", "OpenTelemetryCollectorAvailable",
	"TempoAvailable", "PersesAvailable", "AlertingAvailable", "NodeMetricsEndpointAvailable",
}

// monitoringConditions ends with MonitoringReady, which is true as soon as the Monitoring object has a status, good or bad.
func (p dsciPass) monitoringConditions(ctx context.Context) ([]common.Condition, error) {
	summary := func(status metav1.ConditionStatus, reason, message string) []common.Condition {
		return []common.Condition{{Type: "MonitoringReady", Status: status, Reason: reason, Message: message}}
	}
	if p.dsci.Spec.Monitoring.ManagementState != common.Managed {
		return summary(metav1.ConditionFalse, "Removed", "Monitoring is not enabled"), nil
	}
	monitoring, err := p.Singleton(ctx, api.Monitoring)
	if monitoring == nil || len(api.StatusOf(monitoring).Conditions) == 0 {
		return summary(metav1.ConditionUnknown, "NotReady", "Monitoring stack is initializing"), err
	}
	var repeated []common.Condition
	for _, c := range api.StatusOf(monitoring).Conditions {
		if slices.Contains(repeatedFromMonitoring, c.Type) {
			repeated = append(repeated, common.Condition{Type: c.Type, Status: c.Status, Reason: c.Reason, Message: c.Message})
		}
	}
	return append(repeated, summary(metav1.ConditionTrue, "Ready", "Monitoring stack is initialized")...), nil
}

// createDefaults creates what is missing, and leaves users' edits alone.
func (p dsciPass) createDefaults(ctx context.Context) error {
	auth := engine.Object(api.Auth, "", api.UsualName(api.Auth.GroupKind()), engine.Fields{
		"spec": services.AuthSpec{AdminGroups: []string{p.Flavour.AdminGroup}, AllowedGroups: []string{"system:authenticated"}},
	})
	gateway := engine.Object(api.GatewayConfig, "", api.UsualName(api.GatewayConfig.GroupKind()), engine.Fields{
		"spec": services.GatewayConfigSpec{
			Certificate:      &services.Certificate{Type: "OpenshiftDefaultIngress", SecretName: "data-science-gatewayconfig-tls"},
			Cookie:           &services.Cookie{Expire: "24h0m0s", Refresh: "1h0m0s"},
			AuthProxyTimeout: "5s",
		},
	})
	for _, obj := range []*unstructured.Unstructured{auth, p.withOwner(gateway), p.withOwner(p.defaultProfile())} {
		live, err := engine.Find(ctx, p.Cache, obj.GroupVersionKind(), obj.GetNamespace(), obj.GetName())
		if live == nil && err == nil {
			err = client.IgnoreAlreadyExists(p.Client.Create(ctx, obj))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p dsciPass) defaultProfile() *unstructured.Unstructured {
	cpu := infrav1.Identifier{
		DisplayName:  "CPU",
		Identifier:   "cpu",
		ResourceType: "CPU",
		MinCount:     intstr.FromInt32(1),
		DefaultCount: intstr.FromInt32(2),
		MaxCount:     new(intstr.FromInt32(4)),
	}
	memory := infrav1.Identifier{
		DisplayName:  "Memory",
		Identifier:   "memory",
		ResourceType: "Memory",
		MinCount:     intstr.FromString("2Gi"),
		DefaultCount: intstr.FromString("4Gi"),
		MaxCount:     new(intstr.FromString("8Gi")),
	}
	spec := infrav1.Spec{Identifiers: []infrav1.Identifier{cpu, memory}}
	namespace := string(p.dsci.Spec.ApplicationsNamespace)
	profile := engine.Object(api.HardwareProfile, namespace, api.DefaultProfile, engine.Fields{"spec": spec})
	profile.SetLabels(map[string]string{"app.opendatahub.io/hardwareprofile": "true", "app.kubernetes.io/part-of": "hardwareprofile"})
	profile.SetAnnotations(map[string]string{
		engine.ManagedAnnotation:                      "false",
		"opendatahub.io/disabled":                     "false",
		"opendatahub.io/display-name":                 api.DefaultProfile,
		"opendatahub.io/dashboard-feature-visibility": "[]",
		"opendatahub.io/description":                  "A small CPU-only size.",
	})
	return profile
}
