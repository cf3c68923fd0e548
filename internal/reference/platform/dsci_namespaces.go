package platform

import (
	"context"
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/api/common"
	"github.com/odhsim/odhsim/internal/reference/engine"
)

const podSecurityLabel = "pod-security.kubernetes.io/enforce"

func (p dsciPass) applyNamespaces(ctx context.Context) error {
	applications := string(p.dsci.Spec.ApplicationsNamespace)
	monitoring := p.dsci.Spec.Monitoring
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
		labels := map[string]string{podSecurityLabel: "baseline", api.GeneratedNamespaceLabel: "true"}
		if !p.Release.Has("unscraped-monitoring-namespace") {
			labels["openshift.io/cluster-monitoring"] = "true"
		}
		if err := p.ensureNamespace(ctx, string(monitoring.Namespace), labels); err != nil {
			return err
		}
	}
	return p.applyNetworkPolicies(ctx, applications)
}

// ensureNamespace adds labels and never takes one away.
func (p dsciPass) ensureNamespace(ctx context.Context, name string, labels map[string]string) error {
	wanted := engine.AddLabels(api.Object(api.Namespace, "", name), labels)
	live, err := engine.Find(ctx, p.Client, api.Namespace, "", name)
	switch {
	case err != nil:
		return err
	case live == nil:
		return p.Client.Create(ctx, wanted)
	case api.Contains(live.Object, wanted.Object):
		return nil
	}
	p.RecordNamespaceTakeover(wanted, live)
	return p.Client.Update(ctx, engine.AddLabels(live, labels))
}

func (p dsciPass) withOwner(obj *unstructured.Unstructured) *unstructured.Unstructured {
	obj.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(p.dsci, api.DSCInitialization)})
	return obj
}

func (p dsciPass) apply(ctx context.Context, obj *unstructured.Unstructured) error {
	live, err := engine.Find(ctx, p.Cache, obj.GroupVersionKind(), obj.GetNamespace(), obj.GetName())
	if err != nil {
		return err
	}
	if live != nil && api.Contains(live.Object, obj.Object) {
		return nil
	}
	return p.ForceApply(ctx, obj, dsciFieldManager)
}
