package advisory

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/fieldpath"
	"github.com/odhsim/odhsim/internal/reports"
)

const rawDeployment = "RawDeployment"

func retiredMode(s *subject) {
	path := annotation(api.DeploymentModeAnnotation)
	mode := cmp.Or(s.text(path), s.text(fieldpath.Path{"status", "deploymentMode"}))
	how := mode
	if mode == "" && s.usesServerless() && s.setting("kserve", "defaultDeploymentMode") != rawDeployment {
		mode = "Serverless"
		how = "Serverless, the platform's default"
	}
	if mode != "Serverless" && mode != "ModelMesh" {
		return
	}
	finding := s.report(reports.Error, TopicStopsWorking, path, "%s is served by %s, which 3.x does not have", s.GetName(), how)
	finding.Fix = "Before the upgrade, delete it and create it again as RawDeployment. KServe does not change a model's mode in place."
	finding.Before = setting(path, rawDeployment)
}

var retiredRuntimes = []string{"ovms", "caikit-standalone-serving-template", "caikit-tgis-serving-template"}

func retiredRuntime(s *subject) {
	path := fieldpath.Path{"spec", "predictor", "model", "runtime"}
	if slices.Contains(retiredRuntimes, s.text(path)) {
		finding := s.report(reports.Error, TopicStopsWorking, path, "3.x does not ship the runtime %q", s.text(path))
		finding.Fix = "Before the upgrade, move the model to a runtime that 3.x has, such as vLLM or the single-model OpenVINO server."
	}
}

func multiModelRuntime(s *subject) {
	path := fieldpath.Path{"spec", "multiModel"}
	if s.value(path) == true {
		finding := s.report(reports.Error, TopicStopsWorking, path, "it is a runtime for ModelMesh, which 3.x does not have")
		finding.Fix = "Before the upgrade, move its models to a single-model runtime, and delete it."
	}
}

// acceleratorReference is about the annotation alone. The rehearsal shows which profile a workload ends up with.
func acceleratorReference(s *subject) {
	path := annotation(api.AcceleratorAnnotation)
	name := s.text(path)
	if name == "" {
		return
	}
	const kind = "AcceleratorProfile.dashboard.opendatahub.io"
	namespace := s.text(annotation(api.AcceleratorNamespaceAnnotation))
	for _, candidate := range []string{cmp.Or(namespace, s.ApplicationsNamespace), cmp.Or(namespace, s.GetNamespace())} {
		if s.named(kind, candidate, name) != nil {
			const format = "3.x no longer reads this annotation: a HardwareProfile takes the place of %q"
			s.report(reports.Note, topicMigration, path, format, name)
			return
		}
	}
	finding := s.report(reports.Warning, topicMigration, path, "it names the AcceleratorProfile %q, which the input does not have", name)
	finding.Fix = "Add the profile to the input. If the cluster lacks it too, name a HardwareProfile here after the upgrade."
}

// unprotectedModels goes by the ConfigMap in the input, since the one that the operator makes does not protect them.
func unprotectedModels(s *subject) {
	config := s.named(configMapKind, s.ApplicationsNamespace, "inferenceservice-config")
	if config != nil && config.GetAnnotations()["opendatahub.io/managed"] == "false" {
		var settings struct {
			Withheld []string `json:"serviceAnnotationDisallowedList"`
		}
		// Text that is no JSON withholds nothing.
		_ = json.Unmarshal([]byte(api.Text(config, "data", "inferenceService")), &settings)
		if slices.Contains(settings.Withheld, api.ProfileAnnotation) && slices.Contains(settings.Withheld, api.ProfileNamespaceAnnotation) {
			return
		}
	}
	const text = "running models may restart, since the upgrade annotates each with a HardwareProfile, and KServe passes that on to pods"
	finding := s.report(reports.Warning, TopicRestarts, component("kserve"), text)
	finding.Fix = `Before the upgrade, annotate the ConfigMap inferenceservice-config with opendatahub.io/managed: "false", and add ` +
		api.ProfileAnnotation + " and " + api.ProfileNamespaceAnnotation + " to its serviceAnnotationDisallowedList."
}
