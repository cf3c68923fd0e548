package component

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/api/components"
	"github.com/odhsim/odhsim/internal/openshift"
	"github.com/odhsim/odhsim/internal/reference/engine"
)

// A behaviour is what sets one component apart from the others.
type behaviour struct {
	// label is the component's name in its operands' labels.
	label string
	// noPartOf leaves the label app.kubernetes.io/part-of off the operands.
	noPartOf bool

	deployments []string
	releases    []components.Release
	dependents  []string
	owns        []schema.GroupVersionKind
	watches     []engine.Watch
	// before runs ahead of the Deployments.
	before []step
	// after runs once the Deployments are counted.
	after []step
}

func release(name, version, repository string) []components.Release {
	return []components.Release{{Name: name, Version: version, RepoURL: "https://github.com/" + repository}}
}

func kind(name string) schema.GroupVersionKind { return openshift.MustAPI(name).GVK() }

func watchCRDs(kinds ...string) engine.Watch {
	var names []string
	for _, name := range kinds {
		names = append(names, openshift.MustAPI(name).CRDName())
	}
	return engine.Watch{Kind: api.CRD, Objects: engine.Named(names...)}
}

var configMaps = []schema.GroupVersionKind{api.ConfigMap}

// behaviours has a row for each of api.Components, by kind.
var behaviours = map[string]behaviour{
	"Dashboard": {
		label:       "dashboard",
		deployments: []string{"odh-dashboard"},
		watches:     []engine.Watch{{Kind: kind("Route")}},
		after:       []step{reportDashboardURL},
	},
	"Workbenches": {
		label:       "workbenches",
		deployments: []string{"odh-notebook-controller-manager", "notebook-controller-deployment"},
		releases:    release("Kubeflow Notebook Controller", "1.10.0", "kubeflow/kubeflow"),
		before:      []step{applyNamespace("workbenchNamespace", map[string]string{api.GeneratedNamespaceLabel: "true"})},
	},
	"DataSciencePipelines": {
		label:       "data-science-pipelines-operator",
		deployments: []string{"data-science-pipelines-operator-controller-manager"},
		releases:    release("Kubeflow Pipelines", "2.5.0", "kubeflow/pipelines"),
		dependents:  []string{argoAvailable, engine.DeploymentsAvailable},
		owns:        configMaps,
		watches:     []engine.Watch{watchCRDs("Workflow")},
		before:      []step{configureArgo},
	},
	"Kserve": {
		label:       "kserve",
		deployments: []string{"kserve-controller-manager"},
		releases:    release("KServe", "v0.15", "kserve/kserve/"),
		dependents:  withDependencies,
		owns:        configMaps,
		watches:     []engine.Watch{{Kind: api.Subscription}, watchCRDs("LeaderWorkerSetOperator")},
		before:      []step{reportLLMDependencies, leaderWorkerSet.check, configureKserve},
	},
	"Kueue": {
		label:      "kueue",
		dependents: withDependencies,
		owns:       []schema.GroupVersionKind{engine.ClusterRoleBinding},
		watches:    kueueWatches,
		before:     []step{requireKueueOperator, kueueOperator.check, createQueues, grantKueueRoles},
		after:      []step{markDeploymentsAsInfo},
	},
	"Ray": {
		label:       "ray",
		deployments: []string{"kuberay-operator"},
		releases:    release("KubeRay", "v1.4.3", "opendatahub-io/kuberay"),
		watches:     []engine.Watch{watchCRDs("CodeFlare")},
		before:      []step{refuseCodeFlare},
	},
	"TrustyAI": {
		label:       "trustyai",
		deployments: []string{"trustyai-service-operator-controller-manager"},
		releases:    release("TrustyAI operator", "v1.37.0", "trustyai-explainability/trustyai-service-operator"),
		owns:        configMaps,
		watches:     []engine.Watch{watchCRDs("InferenceService")},
		before: []step{
			requireAPI("InferenceService", "InferenceServices CRD does not exist, please enable serving component first"),
			configureTrustyAI,
		},
	},
	"ModelRegistry": {
		label:       "model-registry-operator",
		deployments: []string{"model-registry-operator-controller-manager"},
		releases:    release("Kubeflow Model Registry", "v0.3.6", "kubeflow/model-registry"),
		before:      []step{applyNamespace("registriesNamespace", nil)},
	},
	"TrainingOperator": {
		label:       "trainingoperator",
		deployments: []string{"kubeflow-training-operator"},
		releases:    release("Kubeflow Training Operator", "1.9.0", "kubeflow/trainer"),
	},
	"Trainer": {
		label:       "trainer",
		noPartOf:    true,
		deployments: []string{"kubeflow-trainer-controller-manager"},
		releases:    release("Kubeflow Trainer", "2.1.0", "kubeflow/trainer"),
		dependents:  withDependencies,
		watches:     []engine.Watch{{Kind: api.OperatorCondition}, {Kind: kind("JobSetOperator")}, watchCRDs("JobSet")},
		before: []step{
			requireJobSetOperator,
			requireAPI("JobSet", "JobSet CRD does not exist, "+
				"please inspect JobSetOperator CR status conditions or JobSet controller Pod logs for more details"),
			jobSetOperator.check,
		},
	},
	"FeastOperator": {
		label:       "feastoperator",
		deployments: []string{"feast-operator-controller-manager"},
		releases:    release("Feast", "0.59.0", "feast-dev/feast"),
	},
	"LlamaStackOperator": {
		label:       "llamastackoperator",
		deployments: []string{"llama-stack-k8s-operator-controller-manager"},
		releases:    release("Llama Stack", "v0.4.2", "opendatahub-io/llama-stack-distribution"),
	},
	"MLflowOperator": {
		label:       "mlflowoperator",
		noPartOf:    true,
		deployments: []string{"mlflow-operator-controller-manager"},
		releases:    release("MLflow", "v3.6.0", "mlflow/mlflow"),
		before:      []step{requireDomain},
	},
	"SparkOperator": {
		label:       "sparkoperator",
		deployments: []string{"spark-operator-controller", "spark-operator-webhook"},
		releases:    release("Spark Operator", "v2.4.0", "opendatahub-io/spark-operator"),
	},
	"ModelController": {
		label:       "odh-model-controller",
		deployments: []string{"odh-model-controller"},
		owns:        configMaps,
		before:      []step{configureModelController},
	},
	"ModelsAsService": {
		label:       "modelsasservice",
		noPartOf:    true,
		deployments: []string{"maas-api"},
		watches:     []engine.Watch{{Kind: kind("Gateway")}},
		before:      []step{requireGateway},
	},
}
