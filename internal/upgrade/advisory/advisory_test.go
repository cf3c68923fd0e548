package advisory

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/odhsim/odhsim/internal/manifest"
	"github.com/odhsim/odhsim/internal/reports"
)

func object(kind, rest string) string {
	name, group, _ := strings.Cut(kind, ".")
	return "---\n{apiVersion: " + strings.TrimPrefix(group+"/v1", "/") + ", kind: " + name + ", " + rest + "}\n"
}

func withSpec(kind, spec string) string { return object(kind, "metadata: {name: a}, spec: "+spec) }

func annotated(kind, annotations string) string {
	return object(kind, "metadata: {name: a, annotations: "+annotations+"}")
}

func platform(components string) string { return withSpec(dscKind, "{components: {"+components+"}}") }

func managing(key string) string { return platform(key + ": {managementState: Managed}") }

func subscription(name string) string { return withSpec(subscriptionKind, "{name: "+name+"}") }

func notebook(image string) string {
	return withSpec(notebookKind, "{template: {spec: {containers: [{image: '"+image+"'}, {name: oauth-proxy, image: x}]}}}")
}

func llamaStackWith(more string) string {
	const needed = "{name: VLLM_URL}, {name: VLLM_EMBEDDING_URL}, {name: POSTGRES_HOST}, {name: POSTGRES_PASSWORD}"
	return withSpec(llamaKind, "{server: {containerSpec: {env: ["+needed+more+"]}}}")
}

func pipelinesCRD(stored string) string {
	const name = "datasciencepipelinesapplications.datasciencepipelinesapplications.opendatahub.io"
	return object("CustomResourceDefinition.apiextensions.k8s.io", "metadata: {name: "+name+"}, status: {storedVersions: "+stored+"}")
}

const (
	llamaKind  = "LlamaStackDistribution.llamastack.io"
	internal   = "image-registry.openshift-image-registry.svc:5000/apps/"
	serverOn   = "kserve: {managementState: Managed, serving: {managementState: Managed}"
	guardrails = "{orchestratorConfig: c, guardrailsGatewayConfig: c, enableGuardrailsGateway: true, enableBuiltInDetectors: true}"
)

var (
	accelerator = object("AcceleratorProfile.dashboard.opendatahub.io", "metadata: {name: gpu, namespace: apps}")
	protection  = object(configMapKind, `metadata: {name: inferenceservice-config, annotations: {opendatahub.io/managed: "false"}}, `+
		`data: {inferenceService: '{"serviceAnnotationDisallowedList": `+
		`["opendatahub.io/hardware-profile-name", "opendatahub.io/hardware-profile-namespace"]}'}`)
)

func configFile(text string) string {
	return object(configMapKind, "metadata: {name: c}, data: {config.yaml: '"+text+"'}")
}

// Each case has manifests that give a finding, and nearly the same ones that need no action.
var cases = []struct {
	check       string
	level       reports.Level
	wrong, fine string
}{
	{"components.codeflare.removal", reports.Error, managing("codeflare"), managing("ray")},
	{"components.modelmesh.removal", reports.Error, managing("modelmeshserving"), managing("kserve")},
	{"components.kserve.serverless-removal", reports.Error, platform(serverOn + "}"), managing("kserve")},
	{"components.kueue.management-state", reports.Error, managing("kueue"), platform("kueue: {managementState: Unmanaged}")},
	{"components.kueue.operator-installed", reports.Error, managing("kueue") + subscription("kueue-operator"), managing("kueue")},
	{"components.kueue.operator-installed", reports.Warning, platform("kueue: {managementState: Unmanaged}"),
		platform("kueue: {managementState: Unmanaged}") + subscription("kueue-operator")},
	{"components.datasciencepipelines.renaming", reports.Note, managing("datasciencepipelines"), managing("ray")},
	{"components.trainingoperator.deprecation", reports.Warning, managing("trainingoperator"), managing("ray")},
	{"services.servicemesh.removal", reports.Error, withSpec(dsciKind, "{serviceMesh: {managementState: Unmanaged}}"),
		withSpec(dsciKind, "{serviceMesh: {managementState: Removed}}")},
	{"dependencies.certmanager.installed", reports.Warning, managing("ray"), managing("ray") + subscription("cert-manager")},
	{"dependencies.openshift.version-requirement", reports.Warning, managing("ray"),
		managing("ray") + withSpec(clusterVersionKind, "{desiredUpdate: {version: 4.20.1}}")},
	{"dependencies.openshift.version-requirement", reports.Error, withSpec(clusterVersionKind, "{}, status: {desired: {version: 4.19.8}}"),
		withSpec(clusterVersionKind, "{}, status: {desired: {version: 4.19.10}}")},
	{"dependencies.servicemeshoperator2.upgrade", reports.Warning, subscription("servicemeshoperator"),
		subscription("servicemeshoperator3")},

	{"workloads.kserve.impacted-workloads", reports.Error, annotated(modelKind, "{serving.kserve.io/deploymentMode: ModelMesh}"),
		annotated(modelKind, "{serving.kserve.io/deploymentMode: RawDeployment}")},
	{"workloads.kserve.impacted-workloads", reports.Error, platform(serverOn+"}") + withSpec(modelKind, "{}"),
		platform(serverOn+", defaultDeploymentMode: RawDeployment}") + withSpec(modelKind, "{}")},
	{"workloads.kserve.impacted-workloads", reports.Error, withSpec(modelKind, "{predictor: {model: {runtime: ovms}}}"),
		withSpec(modelKind, "{predictor: {model: {runtime: kserve-ovms}}}")},
	{"workloads.kserve.impacted-workloads", reports.Error, withSpec(runtimeKind, "{multiModel: true}"),
		withSpec(runtimeKind, "{multiModel: true}") + managing("ray")},
	{"workloads.kserve.accelerator-migration", reports.Warning,
		annotated(modelKind, "{opendatahub.io/accelerator-name: tpu}") + accelerator,
		annotated(modelKind, "{opendatahub.io/accelerator-name: gpu}") + accelerator},
	{"workloads.kserve.inferenceservice-config", reports.Warning, managing("kserve"), managing("kserve") + protection},
	{"workloads.notebook.accelerator-migration", reports.Note,
		annotated(notebookKind, "{opendatahub.io/accelerator-name: gpu}") + accelerator,
		annotated(notebookKind, "{}")},
	{"workloads.notebook.impacted-workloads", reports.Error, notebook(internal + "code-server-notebook:2025.1"),
		notebook(internal + "code-server-notebook:2025.10")},
	{"workloads.notebook.impacted-workloads", reports.Warning, notebook("example.test/pytorch:2024.1"),
		notebook(internal + "pytorch:2024.1")},
	{"workloads.notebook.impacted-workloads", reports.Error,
		notebook("example.test/a@sha256:1") + object("ImageStream.image.openshift.io",
			"metadata: {name: code-server-notebook}, status: {tags: [{tag: '2024.2', items: [{image: 'sha256:1'}]}]}"),
		notebook(internal+"rstudio-rhel9:latest") + object("ImageStreamTag.image.openshift.io",
			"metadata: {name: 'rstudio-rhel9:latest'}, image: {env: [OPENSHIFT_BUILD_REFERENCE=rhoai-2.25]}")},
	{"workloads.codeflare.impacted-workloads", reports.Warning, withSpec("AppWrapper.workload.codeflare.dev", "{}"), managing("codeflare")},
	{"workloads.ray.impacted-workloads", reports.Warning,
		object("RayCluster.ray.io", "metadata: {name: a, finalizers: [ray.openshift.ai/oauth-finalizer]}"),
		withSpec("RayCluster.ray.io", "{}")},
	{"workloads.trainingoperator.impacted-workloads", reports.Warning, withSpec("PyTorchJob.kubeflow.org", "{}"),
		withSpec("PyTorchJob.kubeflow.org", "{}, status: {conditions: [{type: Succeeded, status: 'True'}]}")},
	{"workloads.datasciencepipelines.instructlab-removal", reports.Warning,
		withSpec(pipelinesKind, "{apiServer: {managedPipelines: {instructLab: {}}}}"), withSpec(pipelinesKind, "{apiServer: {}}")},
	{"workloads.datasciencepipelines.stored-version-removal", reports.Error, pipelinesCRD("[v1alpha1, v1]"), pipelinesCRD("[v1]")},
	{"workloads.guardrails.impacted-workloads", reports.Warning, withSpec(guardrailsKind, guardrails) + configFile("{detectors: []}"),
		withSpec(guardrailsKind, guardrails) + configFile("{detectors: [a], chat_generation: {service: {hostname: h, port: 1}}}")},
	{"workloads.guardrails.otel-config-migration", reports.Warning, withSpec(guardrailsKind, "{otelExporter: {protocol: grpc}}"),
		withSpec(guardrailsKind, "{otelExporter: {}}")},
	{"workloads.llamastack.config", reports.Error, withSpec(llamaKind, "{}"), llamaStackWith("")},
	{"workloads.llamastack.config", reports.Error, llamaStackWith(", {name: AWS_PROFILE}"),
		llamaStackWith(", {name: AWS_PROFILE}, {name: AWS_BEARER_TOKEN_BEDROCK}")},
}

func findIn(t *testing.T, check, text string) []Finding {
	t.Helper()
	objects, err := manifest.Objects("test", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	cluster := Cluster{Objects: objects, ApplicationsNamespace: "apps"}
	for _, obj := range objects {
		if obj.GetKind() == "DataScienceCluster" {
			cluster.Stored = obj.Unstructured
		}
	}
	return Find(cluster, slices.DeleteFunc(slices.Clone(Rules), func(rule Rule) bool { return rule.Check != check }))
}

func TestEachRuleTellsWrongFromFine(t *testing.T) {
	for _, test := range cases {
		found := findIn(t, test.check, test.wrong)
		if len(found) != 1 || found[0].Level != test.level || test.level != reports.Note && found[0].Fix == "" {
			t.Errorf("%s on\n%s gave %+v, and not one %s with a fix", test.check, test.wrong, found, test.level)
		}
		for _, finding := range findIn(t, test.check, test.fine) {
			if finding.Level != reports.Note || test.level == reports.Note {
				t.Errorf("%s on\n%s gave %q", test.check, test.fine, finding.Text)
			}
		}
	}
}

func TestEachRuleIsTestedAndInTheManual(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/upgrade.md")
	if err != nil {
		t.Fatal(err)
	}
	tested := map[string]bool{}
	for _, test := range cases {
		tested[test.check] = true
	}
	for _, rule := range Rules {
		if !tested[rule.Check] || !strings.Contains(string(manual), "`"+rule.Check+"`") {
			t.Errorf("%s lacks a case here, or a row in the manual", rule.Check)
		}
	}
}
