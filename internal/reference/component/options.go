package component

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/api/common"
	"github.com/odhsim/odhsim/internal/openshift"
	"github.com/odhsim/odhsim/internal/reference/engine"
)

const argoAvailable = "ArgoWorkflowAvailable"

// applyNamespace makes the namespace that a field of the spec names, and repeats the name in the status.
func applyNamespace(field string, labels map[string]string) step {
	return func(ctx context.Context, p *pass) error {
		name := p.spec(field)
		p.Status[field] = name
		return p.Apply(ctx, engine.Label(api.Object(api.Namespace, "", cmp.Or(name, p.namespace)), labels))
	}
}

func reportDashboardURL(ctx context.Context, p *pass) error {
	routes := api.List(kind("Route"))
	if err := p.Cache.List(ctx, routes, client.InNamespace(p.namespace), client.MatchingLabels{api.PartOfLabel: "dashboard"}); err != nil {
		return err
	}
	delete(p.Status, "url")
	var route struct {
		Status struct {
			Ingress []struct {
				Host string `json:"host"`
				common.Status
			} `json:"ingress"`
		} `json:"status"`
	}
	if len(routes.Items) == 1 && api.Reshape(&routes.Items[0], &route) == nil && len(route.Status.Ingress) == 1 {
		if admitted := route.Status.Ingress[0].Condition("Admitted"); admitted != nil && admitted.Status == metav1.ConditionTrue {
			p.Status["url"] = route.Status.Ingress[0].Host
		}
	}
	return nil
}

func configureTrustyAI(ctx context.Context, p *pass) error {
	data := map[string]string{}
	for _, option := range []string{"permitCodeExecution", "permitOnline"} {
		data["eval.lmeval."+option] = strconv.FormatBool(p.spec("eval", "lmeval", option) == "allow")
	}
	return p.Apply(ctx, p.configMap("trustyai-dsc-config", data))
}

func configureArgo(ctx context.Context, p *pass) error {
	state := cmp.Or(p.spec("argoWorkflowsControllers", "managementState"), string(common.Managed))
	crd, err := engine.Find(ctx, p.Client, api.CRD, "", openshift.ArgoWorkflow.CRDName())
	if err != nil {
		return err
	}
	refuse := func(reason string, message engine.Unmet) error {
		p.False(argoAvailable, reason, string(message))
		return message
	}
	const notManaged = "Argo Workflows controllers are not managed by this operator"
	switch managed := state == string(common.Managed); {
	case !managed && crd == nil:
		return refuse("DataSciencePipelinesArgoWorkflowsCRDMissing", notManaged+", but the CRD is missing")
	case !managed:
		p.Set(common.Condition{Type: argoAvailable, Status: metav1.ConditionTrue, Reason: "DataSciencePipelinesArgoWorkflowsNotManaged", Message: notManaged})
	case crd != nil && crd.GetLabels()["app.opendatahub.io/"+p.label] != "true":
		return refuse("DataSciencePipelinesDoesntOwnArgoCRD", "Failed upgrade: workflows.argoproj.io CRD already exists but not deployed by this operator "+
			"remove existing Argo workflows or set `spec.components.aipipelines.managementState` to Removed to proceed")
	default:
		p.True(argoAvailable)
	}
	if crd == nil {
		workflows := &unstructured.Unstructured{}
		if err := api.Reshape(openshift.ArgoWorkflow.CRD(), &workflows.Object); err != nil {
			return err
		}
		delete(workflows.Object, "status")
		if err := p.render(ctx, workflows); err != nil {
			return err
		}
	}
	return p.render(ctx, p.configMap("data-science-pipelines-operator-dspo-parameters", map[string]string{
		"ARGOWORKFLOWSCONTROLLERS": fmt.Sprintf(`{"managementState":%q}`, state),
	}))
}

func configureKserve(ctx context.Context, p *pass) error {
	service := fmt.Sprintf("{\n \"serviceClusterIPNone\": %t\n}", p.spec("rawDeploymentServiceConfig") != "Headed")
	p.podAnnotations = map[string]string{"app.opendatahub.io/KserveConfigHash": fmt.Sprintf("%x", sha256.Sum256([]byte(service)))}
	return p.render(ctx, p.configMap("inferenceservice-config", map[string]string{"service": service, "ingress": "{\n \"disableIngressCreation\": true\n}"}))
}

func configureModelController(ctx context.Context, p *pass) error {
	state := func(path ...string) string {
		return strings.ToLower(cmp.Or(p.spec(append(path, "managementState")...), string(common.Removed)))
	}
	return p.render(ctx, p.configMap("odh-model-controller-parameters", map[string]string{
		"kserve-state": state("kserve"), "nim-state": state("kserve", "nim"), "modelregistry-state": state("modelRegistry"),
	}))
}

func adviseOnLLMs(ctx context.Context, p *pass) error {
	subscriptions := api.List(api.Subscription)
	if err := p.Cache.List(ctx, subscriptions); err != nil {
		return err
	}
	var missing []string
	advise := func(condition, subscription, product, format string) {
		if !slices.ContainsFunc(subscriptions.Items, func(s unstructured.Unstructured) bool { return s.GetName() == subscription }) {
			missing = append(missing, product)
		}
		p.True(condition)
		if len(missing) > 0 {
			p.Inform(condition, "Subscription not found", fmt.Sprintf(format, strings.Join(missing, " and ")))
		}
	}
	advise("KserveLLMInferenceServiceDependencies", "rhcl-operator", "Red Hat Connectivity Link",
		"Warning: %s is not installed, LLMInferenceService cannot be used")
	advise("KserveLLMInferenceServiceWideEPDependencies", "leader-worker-set", "LeaderWorkerSet",
		"Warning: %s not installed, Wide Expert Parallelism with LLMInferenceService cannot be used")
	return nil
}
