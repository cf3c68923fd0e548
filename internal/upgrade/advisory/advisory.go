// Package advisory finds in manifests what stops working between 2.x and 3.x in programs that odhsim does not run, such as
// Serverless or a workbench's image. Each rule answers to one check of odh-cli's lint.
package advisory

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/api/common"
	"github.com/odhsim/odhsim/internal/fieldpath"
	"github.com/odhsim/odhsim/internal/manifest"
	"github.com/odhsim/odhsim/internal/reports"
)

// A Cluster is what the rules look at.
type Cluster struct {
	// Objects are all that is known to be on the cluster.
	Objects []manifest.Object
	// Stored is the DataScienceCluster as 2.x stores it, with its defaults. It is nil if there is none.
	Stored                *unstructured.Unstructured
	ApplicationsNamespace string
}

// A Finding is about one field of an object, or about the whole object if Path is nil.
type Finding struct {
	Object manifest.Object
	Level  reports.Level
	Topic  string
	Path   fieldpath.Path
	Text   string
	Fix    string
	// Before and After are the edits that cure it: those to make while the old release runs, and those for the new one.
	Before, After []manifest.Edit
}

// The topics of the findings.
const (
	TopicRemoved       = "removed"
	TopicStopsWorking  = "stops working"
	TopicBlocked       = "blocked"
	TopicRestarts      = "restarts"
	topicPrerequisite  = "prerequisite"
	topicDeprecated    = "deprecated"
	topicRenamed       = "renamed"
	topicMigration     = "migration"
	topicConfiguration = "configuration"
)

// A Rule is applied to each object of one kind.
type Rule struct {
	// Check is the ID of odh-cli's check.
	Check string
	// kind is written as Kind.group.
	kind string
	// components are those of which one must be Managed for the rule to apply.
	components []string
	apply      func(*subject)
}

const (
	dscKind          = "DataScienceCluster.datasciencecluster.opendatahub.io"
	dsciKind         = "DSCInitialization.dscinitialization.opendatahub.io"
	subscriptionKind = "Subscription.operators.coreos.com"
	modelKind        = "InferenceService.serving.kserve.io"
	runtimeKind      = "ServingRuntime.serving.kserve.io"
	notebookKind     = "Notebook.kubeflow.org"
	pipelinesKind    = "DataSciencePipelinesApplication.datasciencepipelinesapplications.opendatahub.io"
	guardrailsKind   = "GuardrailsOrchestrator.trustyai.opendatahub.io"
	configMapKind    = "ConfigMap"
)

var serving = []string{"kserve", "modelmeshserving"}

// Rules lists them all. odh-cli's two checks of the dashboard's profiles have none, since the rehearsal sees those migrated.
var Rules = []Rule{
	{"components.codeflare.removal", dscKind, []string{"codeflare"}, codeFlare},
	{"components.modelmesh.removal", dscKind, []string{"modelmeshserving"}, modelMesh},
	{"components.kserve.serverless-removal", dscKind, []string{"kserve"}, serverless},
	{"components.kueue.management-state", dscKind, []string{"kueue"}, managedKueue},
	{"components.kueue.operator-installed", dscKind, nil, kueueOperator},
	{"components.datasciencepipelines.renaming", dscKind, []string{"datasciencepipelines"}, pipelinesRenamed},
	{"components.trainingoperator.deprecation", dscKind, []string{"trainingoperator"}, trainingOperator},
	{"services.servicemesh.removal", dsciKind, nil, serviceMesh},
	{"dependencies.certmanager.installed", dscKind, nil, certManager},
	{"dependencies.openshift.version-requirement", dscKind, nil, unknownOpenShift},
	{"dependencies.openshift.version-requirement", clusterVersionKind, nil, oldOpenShift},
	{"dependencies.servicemeshoperator2.upgrade", subscriptionKind, nil, serviceMeshOperator},

	{"workloads.kserve.impacted-workloads", modelKind, serving, retiredMode},
	{"workloads.kserve.impacted-workloads", modelKind, serving, retiredRuntime},
	{"workloads.kserve.impacted-workloads", runtimeKind, serving, multiModelRuntime},
	{"workloads.kserve.impacted-workloads", runtimeKind, serving, acceleratorReference},
	{"workloads.kserve.accelerator-migration", modelKind, serving, acceleratorReference},
	{"workloads.kserve.inferenceservice-config", dscKind, []string{"kserve"}, unprotectedModels},
	{"workloads.notebook.accelerator-migration", notebookKind, []string{"workbenches"}, acceleratorReference},
	{"workloads.notebook.impacted-workloads", notebookKind, []string{"workbenches"}, workbenchImages},
	{"workloads.codeflare.impacted-workloads", "AppWrapper.workload.codeflare.dev", []string{"codeflare"}, appWrapper},
	{"workloads.ray.impacted-workloads", "RayCluster.ray.io", []string{"ray"}, codeFlareRayCluster},
	{"workloads.trainingoperator.impacted-workloads", "PyTorchJob.kubeflow.org", []string{"trainingoperator"}, pyTorchJob},
	{"workloads.datasciencepipelines.instructlab-removal", pipelinesKind, []string{"datasciencepipelines"}, instructLab},
	{"workloads.datasciencepipelines.stored-version-removal", api.CRD.GroupKind().String(), nil, storedPipelines},
	{"workloads.guardrails.impacted-workloads", guardrailsKind, []string{"trustyai"}, guardrailsSettings},
	{"workloads.guardrails.otel-config-migration", guardrailsKind, []string{"trustyai"}, guardrailsTelemetry},
	{"workloads.llamastack.config", "LlamaStackDistribution.llamastack.io", []string{"llamastackoperator"}, llamaStack},
}

// Find applies rules to a cluster.
func Find(cluster Cluster, rules []Rule) []Finding {
	s := &subject{Cluster: cluster, byKind: map[string][]manifest.Object{}}
	for _, obj := range cluster.Objects {
		kind := obj.GroupVersionKind().GroupKind().String()
		s.byKind[kind] = append(s.byKind[kind], obj)
	}
	for _, rule := range rules {
		if !s.mayManage(rule.components...) {
			continue
		}
		for _, obj := range s.byKind[rule.kind] {
			s.Object = obj
			rule.apply(s)
		}
	}
	return s.findings
}

// A subject is the object that a rule is looking at, in its cluster.
type subject struct {
	Cluster
	manifest.Object
	byKind   map[string][]manifest.Object
	findings []Finding
}

// report returns the finding, to which a rule may add its fix and its edits until it makes another.
func (s *subject) report(level reports.Level, topic string, path fieldpath.Path, format string, args ...any) *Finding {
	s.findings = append(s.findings, Finding{Object: s.Object, Level: level, Topic: topic, Path: path, Text: fmt.Sprintf(format, args...)})
	return &s.findings[len(s.findings)-1]
}

func (s *subject) value(path fieldpath.Path) any { return path.In(s.Unstructured.Object) }

func (s *subject) text(path fieldpath.Path) string {
	text, _ := s.value(path).(string)
	return text
}

// setting returns a text below spec.components, as the cluster stores it.
func (s *subject) setting(path ...string) string {
	if s.Stored == nil {
		return ""
	}
	return api.Text(s.Stored, slices.Concat([]string{"spec", "components"}, path)...)
}

func (s *subject) state(path ...string) common.ManagementState {
	return common.ManagementState(s.setting(append(path, stateField)...))
}

// mayManage is also true if the input does not show the platform.
func (s *subject) mayManage(components ...string) bool {
	isManaged := func(component string) bool { return s.state(component) == common.Managed }
	return len(components) == 0 || s.Stored == nil || slices.ContainsFunc(components, isManaged)
}

// named returns nil if there is no such object. A manifest that names no namespace may be in any.
func (s *subject) named(kind, namespace, name string) *unstructured.Unstructured {
	for _, obj := range slices.Backward(s.byKind[kind]) {
		if obj.GetName() == name && (namespace == "" || cmp.Or(obj.GetNamespace(), namespace) == namespace) {
			return obj.Unstructured
		}
	}
	return nil
}

func (s *subject) subscribesTo(packages ...string) bool {
	return slices.ContainsFunc(s.byKind[subscriptionKind], func(subscription manifest.Object) bool {
		return slices.Contains(packages, api.Text(subscription.Unstructured, "spec", "name"))
	})
}

const stateField = "managementState"

func component(path ...string) fieldpath.Path {
	return slices.Concat(fieldpath.Path{"spec", "components"}, path)
}

func annotation(name string) fieldpath.Path { return fieldpath.Path{"metadata", "annotations", name} }

func removing(path fieldpath.Path) []manifest.Edit { return []manifest.Edit{{Path: path}} }

func setting(path fieldpath.Path, value string) []manifest.Edit {
	return []manifest.Edit{{Path: path, Value: value}}
}
