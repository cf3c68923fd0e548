package component

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/odhsim/odhsim/internal/release"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/reference/engine/enginetest"
)

const applications = "opendatahub"

// reconciled returns a cluster after one pass over a component. A failure of the pass shows in the component's status.
func reconciled(t *testing.T, kind, spec string, others ...client.Object) enginetest.Cluster {
	t.Helper()
	component := api.Component{Kind: kind}
	objects := append([]client.Object{enginetest.DSCI(), enginetest.Singleton(component.GVK(), "spec: "+spec)}, others...)
	cluster := enginetest.New(t, objects...)
	controller, err := newController(described(kind))
	enginetest.Must(t, err)
	if err := controller.Reconcile(t.Context(), cluster.Env); err != nil {
		t.Log(err)
	}
	return cluster
}

// described returns one of the baseline's components.
func described(kind string) release.Component {
	all := release.Baseline().Components
	return all[slices.IndexFunc(all, func(c release.Component) bool { return c.Kind == kind })]
}

func TestEveryReleaseNamesKnownSteps(t *testing.T) {
	for _, r := range release.All() {
		for _, component := range r.Components {
			if _, err := newController(component); err != nil {
				t.Errorf("%s: %v", r.Name, err)
			}
		}
	}
}

func TestEveryComponentDeploysWhatItIsDescribedWith(t *testing.T) {
	const spec = "{defaultClusterQueueName: default, gatewayRef: {namespace: ns, name: gateway}}"
	for _, component := range release.Baseline().Components {
		t.Run(component.Kind, func(t *testing.T) {
			cluster := reconciled(t, component.Kind, spec,
				enginetest.InstalledOperator("kueue-operator", "v1.2.0"), enginetest.InstalledOperator("jobset-operator", "v1.0.0"),
				enginetest.EstablishedCRD("InferenceService"),
				enginetest.EstablishedCRD("JobSet"), enginetest.EstablishedCRD("JobSetOperator"),
				enginetest.Object(kind("JobSetOperator"), "", "cluster", "{}"), enginetest.Object(kind("Gateway"), "ns", "gateway", "{}"),
				enginetest.Object(kind("Ingress"), "", "cluster", "spec: {domain: apps.test}"))
			cluster.ExpectCondition(component.GVK(), "ProvisioningSucceeded", "True", "")
			if component.Kind == "Kueue" {
				cluster.ExpectCondition(component.GVK(), "Ready", "True", "")
				return
			}
			cluster.ExpectCondition(component.GVK(), "Ready", "False", fmt.Sprintf("0/%d deployments ready", len(component.Deployments)))
			for _, name := range component.Deployments {
				cluster.Expect(api.Deployment, applications, name, "metadata: {labels: {app.opendatahub.io/"+component.Label+": 'true'}}")
			}
		})
	}
}

func TestAnUnmetPreconditionStopsTheDeployments(t *testing.T) {
	jobSet := enginetest.InstalledOperator("jobset-operator", "v1.0.0")
	jobSetCRD := enginetest.EstablishedCRD("JobSetOperator")
	misnamed := enginetest.Object(kind("JobSetOperator"), "", "x", "{}")
	codeFlare := enginetest.Object(kind("CodeFlare"), "", "old", "{}")
	cases := []struct {
		kind, spec, want string
		others           []client.Object
	}{
		{"Kueue", "{managementState: Managed}", "Kueue managementState Managed is not supported", nil},
		{"Kueue", "{managementState: Unmanaged}", "Kueue operator not installed", nil},
		{"TrustyAI", "{}", "InferenceServices CRD does not exist", nil},
		{"Trainer", "{}", "JobSet operator not installed", nil},
		{"Trainer", "{}", "JobSetOperator CR with name 'cluster' not found", []client.Object{jobSet.DeepCopy()}},
		{"Trainer", "{}", "found with name 'x'", []client.Object{jobSet, jobSetCRD, misnamed}},
		{"Ray", "{}", "CodeFlare component is present", []client.Object{enginetest.EstablishedCRD("CodeFlare"), codeFlare}},
		{"ModelsAsService", "{gatewayRef: {namespace: a, name: b}}", "gateway a/b not found", nil},
		{"MLflowOperator", "{}", "error getting gateway domain", nil},
		{"DataSciencePipelines", "{argoWorkflowsControllers: {managementState: Removed}}", "but the CRD is missing", nil},
		{"DataSciencePipelines", "{}", "not deployed by this operator", []client.Object{enginetest.EstablishedCRD("Workflow")}},
	}
	for _, test := range cases {
		t.Run(test.want, func(t *testing.T) {
			cluster := reconciled(t, test.kind, test.spec, test.others...)
			component := api.Component{Kind: test.kind}
			ready := api.StatusOf(cluster.Find(component.GVK(), "", component.ObjectName())).Condition("Ready")
			if ready == nil || ready.Status != "False" || !strings.Contains(ready.Message, test.want) {
				t.Errorf("Ready is %+v", ready)
			}
			for _, name := range described(test.kind).Deployments {
				cluster.ExpectAbsent(api.Deployment, applications, name)
			}
		})
	}
}

func TestOptionsReachTheOperands(t *testing.T) {
	cases := []struct{ kind, spec, configMap, data string }{
		{"TrustyAI", "{eval: {lmeval: {permitOnline: allow}}}", "trustyai-dsc-config",
			"{eval.lmeval.permitOnline: 'true', eval.lmeval.permitCodeExecution: 'false'}"},
		{"Kserve", "{rawDeploymentServiceConfig: Headed}", "inferenceservice-config",
			`{service: "{\n \"serviceClusterIPNone\": false\n}"}`},
		{"ModelController", "{kserve: {managementState: Managed}}", "odh-model-controller-parameters",
			"{kserve-state: managed, nim-state: removed}"},
	}
	for _, test := range cases {
		cluster := reconciled(t, test.kind, test.spec, enginetest.EstablishedCRD("InferenceService"))
		cluster.Expect(api.ConfigMap, applications, test.configMap, "data: "+test.data)
	}
}

func TestDashboardReportsOnlyAnAdmittedRoute(t *testing.T) {
	for admitted, want := range map[string]string{"True": "odh.test", "False": ""} {
		status := "status: {ingress: [{host: odh.test, conditions: [{type: Admitted, status: '" + admitted + "'}]}]}"
		route := enginetest.Object(kind("Route"), applications, "route", status)
		route.SetLabels(map[string]string{api.PartOfLabel: "dashboard"})
		cluster := reconciled(t, "Dashboard", "{}", route)
		dashboard := cluster.Find(api.ComponentGroup.WithKind("Dashboard"), "", "default-dashboard")
		if got := api.Text(dashboard, "status", "url"); got != want {
			t.Errorf("with Admitted=%s the URL is %q", admitted, got)
		}
	}
}

func TestKserveNotesItsDependenciesWithoutFailing(t *testing.T) {
	const status = "status: {conditions: [{type: Degraded, status: 'True', reason: Why, message: broken}]}"
	cluster := reconciled(t, "Kserve", "{}", enginetest.Object(api.Subscription, "ns", "rhcl-operator", "{}"),
		enginetest.EstablishedCRD("LeaderWorkerSetOperator"), enginetest.Object(kind("LeaderWorkerSetOperator"), "", "cluster", status))
	kserve := api.ComponentGroup.WithKind("Kserve")
	cluster.ExpectCondition(kserve, "ProvisioningSucceeded", "True", "")
	cluster.ExpectCondition(kserve, "KserveLLMInferenceServiceDependencies", "True", "")
	cluster.ExpectCondition(kserve, "KserveLLMInferenceServiceWideEPDependencies", "False",
		"Warning: LeaderWorkerSet not installed, Wide Expert Parallelism with LLMInferenceService cannot be used")
	cluster.ExpectCondition(kserve, dependenciesAvailable, "False",
		"Dependencies degraded: LeaderWorkerSetOperator cluster: Degraded=True (Why): broken")
}
