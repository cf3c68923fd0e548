package component

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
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
		name := p.specText(field)
		p.Status[field] = name
		namespace := api.Object(api.Namespace, "", cmp.Or(name, p.namespace))
		return p.Apply(ctx, engine.AddLabels(namespace, labels))
	}
}

// reportDashboardURL puts the host of the dashboard's Route in the status, if there is just one and it is admitted.
func reportDashboardURL(ctx context.Context, p *pass) error {
	routes := api.List(kind("Route"))
	if err := p.Cache.List(ctx, routes, client.InNamespace(p.namespace), client.MatchingLabels{api.PartOfLabel: "dashboard"}); err != nil {
		return err
	}
	delete(p.Status, "url")
	if len(routes.Items) != 1 {
		return nil
	}
	host, admitted := admittedHost(&routes.Items[0])
	if admitted {
		p.Status["url"] = host
	}
	return nil
}

func admittedHost(obj *unstructured.Unstructured) (host string, admitted bool) {
	var route struct {
		Status struct {
			Ingress []struct {
				Host string `json:"host"`
				common.Status
			} `json:"ingress"`
		} `json:"status"`
	}
	err := api.Reshape(obj, &route)
	if err != nil || len(route.Status.Ingress) != 1 {
		return "", false
	}
	ingress := route.Status.Ingress[0]
	condition := ingress.Condition("Admitted")
	return ingress.Host, condition != nil && condition.Status == metav1.ConditionTrue
}

func configureTrustyAI(ctx context.Context, p *pass) error {
	data := map[string]string{}
	for _, option := range []string{"permitCodeExecution", "permitOnline"} {
		data["eval.lmeval."+option] = strconv.FormatBool(p.specText("eval", "lmeval", option) == "allow")
	}
	return p.Apply(ctx, p.configMap("trustyai-dsc-config", data))
}

func configureArgo(ctx context.Context, p *pass) error {
	state := cmp.Or(p.specText("argoWorkflowsControllers", "managementState"), string(common.Managed))
	crd, err := engine.Find(ctx, p.Client, api.CRD, "", openshift.ArgoWorkflow.CRDName())
	if err != nil {
		return err
	}
	if err := checkArgoCRD(p, crd, state == string(common.Managed)); err != nil {
		return err
	}
	if crd == nil {
		workflows := &unstructured.Unstructured{}
		if err := api.Reshape(openshift.ArgoWorkflow.CRD(), &workflows.Object); err != nil {
			return err
		}
		delete(workflows.Object, "status")
		if err := p.applyOperand(ctx, workflows); err != nil {
			return err
		}
	}
	return p.applyOperand(ctx, p.configMap("data-science-pipelines-operator-dspo-parameters", map[string]string{
		"ARGOWORKFLOWSCONTROLLERS": fmt.Sprintf(`{"managementState":%q}`, state),
	}))
}

// checkArgoCRD sets the condition about Argo. Its CRD must be ours or absent if we manage Argo, and present if we do not.
func checkArgoCRD(p *pass, crd *unstructured.Unstructured, managed bool) error {
	const notManaged = "Argo Workflows controllers are not managed by this operator"
	const foreign = "Failed upgrade: workflows.argoproj.io CRD already exists but not deployed by this operator " +
		"remove existing Argo workflows or set `spec.components.aipipelines.managementState` to Removed to proceed"
	refuse := func(reason, message string) error {
		p.SetFalse(argoAvailable, reason, message)
		return engine.TerminalError(message)
	}
	switch {
	case !managed && crd == nil:
		return refuse("DataSciencePipelinesArgoWorkflowsCRDMissing", notManaged+", but the CRD is missing")
	case !managed:
		p.Set(common.Condition{
			Type:    argoAvailable,
			Status:  metav1.ConditionTrue,
			Reason:  "DataSciencePipelinesArgoWorkflowsNotManaged",
			Message: notManaged,
		})
	case crd != nil && crd.GetLabels()["app.opendatahub.io/"+p.component.Label] != "true":
		return refuse("DataSciencePipelinesDoesntOwnArgoCRD", foreign)
	default:
		p.SetTrue(argoAvailable)
	}
	return nil
}

func configureKserve(ctx context.Context, p *pass) error {
	headless := p.specText("rawDeploymentServiceConfig") != "Headed"
	service := fmt.Sprintf("{\n \"serviceClusterIPNone\": %t\n}", headless)
	// The hash makes the pods restart when the setting changes.
	hash := fmt.Sprintf("%x", sha256.Sum256([]byte(service)))
	p.podAnnotations = map[string]string{"app.opendatahub.io/KserveConfigHash": hash}
	return p.applyOperand(ctx, p.configMap("inferenceservice-config", map[string]string{
		"service": service,
		"ingress": "{\n \"disableIngressCreation\": true\n}",
	}))
}

func configureModelController(ctx context.Context, p *pass) error {
	state := func(path ...string) string {
		return strings.ToLower(cmp.Or(p.specText(append(path, "managementState")...), string(common.Removed)))
	}
	return p.applyOperand(ctx, p.configMap("odh-model-controller-parameters", map[string]string{
		"kserve-state": state("kserve"), "nim-state": state("kserve", "nim"), "modelregistry-state": state("modelRegistry"),
	}))
}
