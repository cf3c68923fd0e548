package reference

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/install"
	"github.com/odhsim/odhsim/internal/reference/component"
	"github.com/odhsim/odhsim/internal/reference/engine"
	"github.com/odhsim/odhsim/internal/reference/webhook"
	"github.com/odhsim/odhsim/internal/release"
	"github.com/odhsim/odhsim/internal/target"
)

// Installation returns what a cluster needs before the reference can run one project of a release on it.
func Installation(project api.Project, r *release.Release, flavour api.Flavour) (target.Installation, error) {
	installation := target.Installation{Name: "reference-" + string(project), Namespace: flavour.OperatorNamespace}
	var err error
	unchanged := func(text string) string { return text }
	installation.RBAC, err = install.Fixtures("reference/"+string(project)+"-rbac.yaml", unchanged)
	if err != nil {
		return installation, fmt.Errorf("reading the reference's roles: %w", err)
	}
	installation.CRDs, err = r.CRDs(project, flavour)
	if err != nil {
		return installation, fmt.Errorf("reading the reference's CRDs: %w", err)
	}
	for _, crd := range installation.CRDs {
		kind := schema.GroupKind{Group: crd.Spec.Group, Kind: crd.Spec.Names.Kind}
		if webhook.Converts(kind) && len(crd.Spec.Versions) > 1 {
			installation.Converts = append(installation.Converts, crd.Name)
		}
		if kind == api.DataScienceCluster.GroupKind() {
			installation.CRDs = append(installation.CRDs, component.CRDs(r.Components, crd)...)
		}
	}
	if project == api.ProjectODH {
		installation.Webhooks = []*unstructured.Unstructured{
			webhookConfiguration("MutatingWebhookConfiguration", "/mutate", project, r.Webhooks),
			webhookConfiguration("ValidatingWebhookConfiguration", "/validate", project, r.Webhooks),
		}
	}
	if project == api.ProjectKMM && len(r.KMM().Webhooks) > 0 {
		installation.Webhooks = []*unstructured.Unstructured{
			webhookConfiguration("ValidatingWebhookConfiguration", "/validate", project, r.KMM().Webhooks),
		}
	}
	return installation, nil
}

// webhookConfiguration lists the webhooks whose path has a prefix. They are called in order of name, as upstream's are.
func webhookConfiguration(kind, pathPrefix string, project api.Project, all map[string]release.Webhook) *unstructured.Unstructured {
	var webhooks []admissionv1.ValidatingWebhook
	for _, name := range slices.Sorted(maps.Keys(all)) {
		described := all[name]
		if !strings.HasPrefix(described.Path, pathPrefix) {
			continue
		}
		rule := admissionv1.RuleWithOperations{
			Operations: []admissionv1.OperationType{admissionv1.Create, admissionv1.Update},
			Rule: admissionv1.Rule{
				APIGroups:   []string{described.Group},
				APIVersions: described.Versions,
				Resources:   described.Resources,
			},
		}
		if described.Deletions {
			rule.Operations = append(rule.Operations, admissionv1.Delete)
		}
		match := admissionv1.Equivalent
		if described.Exact {
			match = admissionv1.Exact
		}
		service := &admissionv1.ServiceReference{Namespace: "system", Name: "webhook", Path: &described.Path}
		// These are fields that the mutating kind has too.
		webhooks = append(webhooks, admissionv1.ValidatingWebhook{
			Name:                    name,
			ClientConfig:            admissionv1.WebhookClientConfig{Service: service},
			Rules:                   []admissionv1.RuleWithOperations{rule},
			MatchPolicy:             &match,
			SideEffects:             new(admissionv1.SideEffectClassNoneOnDryRun),
			AdmissionReviewVersions: []string{"v1"},
		})
	}
	name := "odhsim-reference-" + string(project)
	return engine.Object(admissionv1.SchemeGroupVersion.WithKind(kind), "", name, engine.Fields{"webhooks": webhooks})
}
