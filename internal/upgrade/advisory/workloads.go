package advisory

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/api/common"
	"github.com/odhsim/odhsim/internal/fieldpath"
	"github.com/odhsim/odhsim/internal/manifest"
	"github.com/odhsim/odhsim/internal/reports"
)

func appWrapper(s *subject) {
	finding := s.report(reports.Warning, TopicStopsWorking, nil, "its controller goes with CodeFlare")
	finding.Fix = "Delete it, or install the AppWrapper controller yourself."
}

func codeFlareRayCluster(s *subject) {
	// CodeFlare adds its finalizer to every RayCluster, so a manifest need not show it.
	if s.state("codeflare") != common.Managed && !slices.Contains(s.GetFinalizers(), "ray.openshift.ai/oauth-finalizer") {
		return
	}
	const text = "CodeFlare has set up its sign-in, and holds a finalizer that 3.x never removes"
	finding := s.report(reports.Warning, TopicStopsWorking, nil, text)
	finding.Fix = "Delete it before CodeFlare goes, and create it again after the upgrade."
}

func pyTorchJob(s *subject) {
	for _, ending := range []string{"Succeeded", "Failed"} {
		if s.text(fieldpath.Path{"status", "conditions", ending, "status"}) == "True" {
			return
		}
	}
	finding := s.report(reports.Warning, topicDeprecated, nil, "it belongs to the training operator, which is deprecated")
	finding.Fix = "Let it finish before the upgrade, and write new jobs as TrainJobs."
}

func instructLab(s *subject) {
	path := fieldpath.Path{"spec", "apiServer", "managedPipelines", "instructLab"}
	if s.value(path) != nil {
		finding := s.report(reports.Warning, TopicRemoved, path, "3.x has no InstructLab pipeline")
		finding.Fix = "Remove the field before the upgrade."
		finding.Before = removing(path)
	}
}

func storedPipelines(s *subject) {
	path := fieldpath.Path{"status", "storedVersions"}
	stored, _, _ := unstructured.NestedStringSlice(s.Unstructured.Object, path...)
	isPipelines := s.GetName() == "datasciencepipelinesapplications.datasciencepipelinesapplications.opendatahub.io"
	if isPipelines && slices.Contains(stored, "v1alpha1") {
		finding := s.report(reports.Error, TopicBlocked, path, "objects may still be stored as v1alpha1, which 3.x takes out of this CRD")
		finding.Fix = "Before the upgrade, write each of its objects again, and take v1alpha1 out of status.storedVersions."
	}
}

// configFile reads config.yaml in a ConfigMap beside the object. Its problem is empty if that can be done.
func (s *subject) configFile(name string) (content any, problem string) {
	configMap := s.named(configMapKind, s.GetNamespace(), name)
	if configMap == nil {
		return nil, notInInput
	}
	text := api.Text(configMap, "data", "config.yaml")
	if text == "" {
		return nil, "has no config.yaml"
	}
	content, err := manifest.Value("config.yaml", text)
	if err != nil {
		return nil, "has a config.yaml that is not YAML"
	}
	return content, ""
}

const notInInput = "is not in the input"

func guardrailsSettings(s *subject) {
	var lacks []string
	for _, flag := range []string{"enableGuardrailsGateway", "enableBuiltInDetectors"} {
		if s.value(fieldpath.Path{"spec", flag}) != true {
			lacks = append(lacks, flag+" is not true")
		}
	}
	gateway := s.text(fieldpath.Path{"spec", "guardrailsGatewayConfig"})
	if gateway == "" {
		lacks = append(lacks, "guardrailsGatewayConfig is not set")
	} else if s.named(configMapKind, s.GetNamespace(), gateway) == nil {
		lacks = append(lacks, "the ConfigMap "+gateway+" "+notInInput)
	}
	lacks = append(lacks, s.orchestratorFaults()...)
	if len(lacks) > 0 {
		const format = "it may not work on 3.x: %s"
		finding := s.report(reports.Warning, topicConfiguration, fieldpath.Path{"spec"}, format, strings.Join(lacks, "; "))
		finding.Fix = "Review these settings before the upgrade."
	}
}

func (s *subject) orchestratorFaults() []string {
	name := s.text(fieldpath.Path{"spec", "orchestratorConfig"})
	if name == "" {
		return []string{"orchestratorConfig is not set"}
	}
	config, problem := s.configFile(name)
	if problem != "" {
		return []string{"the ConfigMap " + name + " " + problem}
	}
	var faults []string
	service := fieldpath.Path{"chat_generation", "service"}
	for _, path := range []fieldpath.Path{service.Child("hostname"), service.Child("port"), {"detectors"}} {
		if slices.Contains([]string{"null", `""`, "0", "[]"}, api.JSON(path.In(config))) {
			faults = append(faults, "the ConfigMap "+name+" has no "+path.String())
		}
	}
	return faults
}

func guardrailsTelemetry(s *subject) {
	path := fieldpath.Path{"spec", "otelExporter"}
	exporter, _ := s.value(path).(map[string]any)
	if len(exporter) > 0 {
		finding := s.report(reports.Warning, topicConfiguration, path, "3.x has other fields for the OpenTelemetry exporter")
		finding.Fix = "Write the exporter in the new fields once 3.x runs."
	}
}

func llamaStack(s *subject) {
	env := fieldpath.Path{"spec", "server", "containerSpec", "env"}
	isSet := func(name string) bool { return s.value(env.Child(name)) != nil }
	missing := slices.DeleteFunc([]string{"VLLM_URL", "VLLM_EMBEDDING_URL", "POSTGRES_HOST", "POSTGRES_PASSWORD"}, isSet)
	if len(missing) > 0 {
		finding := s.report(reports.Error, TopicStopsWorking, env, "the Llama Stack of 3.x needs %s", strings.Join(missing, ", "))
		finding.Fix = "Set these variables before the upgrade."
	}
	oldBedrock := []string{"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AWS_PROFILE"}
	if slices.ContainsFunc(oldBedrock, isSet) && !isSet("AWS_BEARER_TOKEN_BEDROCK") {
		finding := s.report(reports.Error, TopicStopsWorking, env, "the Llama Stack of 3.x no longer signs in to Bedrock with AWS keys")
		finding.Fix = "Set AWS_BEARER_TOKEN_BEDROCK before the upgrade."
	}
	if slices.ContainsFunc([]string{"OTEL_SERVICE_NAME", "TELEMETRY_SINKS", "OTEL_EXPORTER_OTLP_ENDPOINT"}, isSet) {
		finding := s.report(reports.Warning, topicDeprecated, env, "the Llama Stack of 3.x ignores the variables for telemetry")
		finding.Fix = "Remove them after the upgrade."
	}
	s.checkLlamaStackConfig()
}

func (s *subject) checkLlamaStackConfig() {
	path := fieldpath.Path{"spec", "server", "userConfig", "configMapName"}
	name := s.text(path)
	if name == "" {
		return
	}
	_, problem := s.configFile(name)
	if problem == "" {
		return
	}
	level := reports.Error
	if problem == notInInput {
		level = reports.Warning
	}
	finding := s.report(level, TopicStopsWorking, path, "3.x reads config.yaml in the ConfigMap %s, which %s", name, problem)
	finding.Fix = "Give the ConfigMap a config.yaml in the form that the new Llama Stack reads."
}
