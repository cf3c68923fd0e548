package component

import (
	"context"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/api/common"
	"github.com/odhsim/odhsim/internal/openshift"
	"github.com/odhsim/odhsim/internal/reference/engine"
)

// A step is a part of a component's pass.
type step func(context.Context, *pass) error

// A namedStep is a step that a release's description can choose, with all that its controller needs for it.
type namedStep struct {
	run step
	// last has it run once the Deployments are counted, and not ahead of them.
	last bool
	// decides is a condition that it sets, and that has a say in Ready.
	decides string
	owns    []schema.GroupVersionKind
	watches []engine.Watch
}

var configMaps = []schema.GroupVersionKind{api.ConfigMap}

var namedSteps = map[string]namedStep{
	"apply-registries-namespace": {run: applyNamespace("registriesNamespace", nil)},
	"apply-workbench-namespace":  {run: applyNamespace("workbenchNamespace", map[string]string{api.GeneratedNamespaceLabel: "true"})},
	"report-dashboard-url":       {run: reportDashboardURL, last: true, watches: watchKinds(kind("Route"))},
	"configure-argo":             {run: configureArgo, decides: argoAvailable, owns: configMaps, watches: watchCRDs("Workflow")},
	"refuse-codeflare":           {run: refuseCodeFlare, watches: watchCRDs("CodeFlare")},
	"require-domain":             {run: requireDomain},
	"refuse-llama-stack":         {run: refuseLlamaStack, watches: []engine.Watch{{Kind: api.DataScienceCluster, Changes: engine.Edited}}},

	"report-llm-dependencies":                   {run: adviseOnLLM, watches: watchKinds(api.Subscription)},
	"report-llm-dependencies-with-cert-manager": {run: adviseOnLLMWithCertManager, watches: watchKinds(api.Subscription)},
	"report-autoscaler-dependencies":            {run: adviseOnAutoscaler, watches: watchKinds(api.Subscription)},
	"report-serving-dependencies":               {run: adviseOnServing, watches: watchKinds(api.Subscription)},

	"check-leader-worker-set": {
		run: leaderWorkerSet.check, decides: dependenciesAvailable, watches: watchCRDs("LeaderWorkerSetOperator"),
	},
	"configure-kserve":           {run: configureKserve, owns: configMaps},
	"configure-model-controller": {run: configureModelController, owns: configMaps},

	"check-kuadrant-apis": {run: checkKuadrantAPIs, decides: dependenciesAvailable, watches: watchCRDs("AuthConfig", "TelemetryPolicy")},
	"require-maas-database": {
		run:     requireMaaSDatabase,
		decides: maasPrerequisites,
		watches: []engine.Watch{{Kind: secretKind, Objects: engine.Named(databaseSecret)}},
	},
	"require-whole-gateway-name": {run: requireWholeGatewayName},
	"require-gateway":            {run: requireGateway, watches: watchKinds(kind("Gateway"))},

	"require-kueue-operator":            {run: requireKueueOperator(common.Managed)},
	"require-kueue-operator-or-removal": {run: requireKueueOperator(common.Removed)},
	"expect-healthy-kueue-operator":     {run: kueueOperator.expectHealthy},
	"create-queues-if-asked":            {run: createQueuesIfAsked, watches: kueueWatches},
	"check-kueue-operator":              {run: kueueOperator.check, decides: dependenciesAvailable},
	"create-queues":                     {run: createQueues, watches: kueueWatches},
	"grant-kueue-roles":                 {run: grantKueueRoles, owns: []schema.GroupVersionKind{engine.ClusterRoleBinding}},
	"deployments-have-no-say":           {run: markDeploymentsAsInfo, last: true},

	"require-inference-service-api": {
		run:     requireAPI("InferenceService", "InferenceServices CRD does not exist, please enable serving component first"),
		watches: watchCRDs("InferenceService"),
	},
	"configure-trustyai": {run: configureTrustyAI, owns: configMaps},

	"require-jobset-operator":        {run: requireJobSetOperator, watches: watchKinds(api.OperatorCondition, kind("JobSetOperator"))},
	"refuse-misnamed-jobset-object":  {run: refuseMisnamedJobSetObject},
	"require-jobset-object":          {run: requireJobSetObject},
	"expect-healthy-jobset-operator": {run: jobSetOperator.expectHealthy},
	"require-jobset-api": {
		run: requireAPI("JobSet", "JobSet CRD does not exist, "+
			"please inspect JobSetOperator CR status conditions or JobSet controller Pod logs for more details"),
		watches: watchCRDs("JobSet"),
	},
	"check-jobset-operator": {run: jobSetOperator.check, decides: dependenciesAvailable},
}

func kind(name string) schema.GroupVersionKind { return openshift.MustAPI(name).GVK() }

func watchKinds(kinds ...schema.GroupVersionKind) []engine.Watch {
	var watches []engine.Watch
	for _, kind := range kinds {
		watches = append(watches, engine.Watch{Kind: kind})
	}
	return watches
}

func watchCRDs(kinds ...string) []engine.Watch {
	var names []string
	for _, name := range kinds {
		names = append(names, openshift.MustAPI(name).CRDName())
	}
	return []engine.Watch{{Kind: api.CRD, Objects: engine.Named(names...)}}
}
