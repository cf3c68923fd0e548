package dsci

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/api/common"
	"github.com/odhsim/odhsim/internal/reference/engine"
)

const podSecurityLabel = "pod-security.kubernetes.io/enforce"

var networkPolicy = api.Kind("networking.k8s.io/v1", "NetworkPolicy")

// allowedSources are the labels of the namespaces that may reach the applications.
var allowedSources = [][2]string{
	{api.GeneratedNamespaceLabel, "true"},
	{api.ApplicationNamespaceLabel, "true"},
	{"network.openshift.io/policy-group", "ingress"},
	{corev1.LabelMetadataName, "openshift-host-network"},
	{corev1.LabelMetadataName, "openshift-monitoring"},
	{corev1.LabelMetadataName, "openshift-cluster-observability-operator"},
}

func (p pass) applyNamespaces(ctx context.Context) error {
	applications, monitoring := string(p.dsci.Spec.ApplicationsNamespace), p.dsci.Spec.Monitoring
	labelled, err := p.LabelledApplicationsNamespace(ctx)
	if err != nil {
		return err
	}
	labels := map[string]string{podSecurityLabel: "baseline"}
	if labelled == "" {
		labels[api.GeneratedNamespaceLabel] = "true"
	} else if labelled != applications {
		return errors.New("DSCI must used the same namespace which has " + api.ApplicationNamespaceLabel + "=true label")
	}
	if err := p.ensureNamespace(ctx, applications, labels); err != nil {
		return err
	}
	if monitoring.ManagementState == common.Managed && string(monitoring.Namespace) != applications {
		labels := map[string]string{podSecurityLabel: "baseline", api.GeneratedNamespaceLabel: "true", "openshift.io/cluster-monitoring": "true"}
		if err := p.ensureNamespace(ctx, string(monitoring.Namespace), labels); err != nil {
			return err
		}
	}
	var rules []engine.Fields
	for _, label := range allowedSources {
		rules = append(rules, engine.Fields{"from": []engine.Fields{{"namespaceSelector": engine.Fields{"matchLabels": engine.Fields{label[0]: label[1]}}}}})
	}
	return p.apply(ctx, p.controlled(engine.Object(networkPolicy, applications, applications, engine.Fields{
		"spec": engine.Fields{"podSelector": engine.Fields{}, "policyTypes": []string{"Ingress"}, "ingress": rules},
	})))
}

// ensureNamespace adds labels and never takes one away.
func (p pass) ensureNamespace(ctx context.Context, name string, labels map[string]string) error {
	wanted := engine.Label(api.Object(api.Namespace, "", name), labels)
	live, err := engine.Find(ctx, p.Client, api.Namespace, "", name)
	switch {
	case err != nil:
		return err
	case live == nil:
		return p.Client.Create(ctx, wanted)
	case api.Contains(live.Object, wanted.Object):
		return nil
	}
	p.NoteTakeover(wanted, live)
	return p.Client.Update(ctx, engine.Label(live, labels))
}

func (p pass) controlled(obj *unstructured.Unstructured) *unstructured.Unstructured {
	obj.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(p.dsci, api.DSCInitialization)})
	return obj
}

func (p pass) apply(ctx context.Context, obj *unstructured.Unstructured) error {
	live, err := engine.Find(ctx, p.Cache, obj.GroupVersionKind(), obj.GetNamespace(), obj.GetName())
	if err != nil || live != nil && api.Contains(live.Object, obj.Object) {
		return err
	}
	return p.ForceApply(ctx, obj, fieldManager)
}
