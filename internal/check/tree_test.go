package check

import (
	"fmt"
	"strings"
	"testing"

	"github.com/odhsim/odhsim/internal/kinds"
	"github.com/odhsim/odhsim/internal/manifest"
	"github.com/odhsim/odhsim/internal/release"
	"github.com/odhsim/odhsim/internal/reports"
)

// These tests are of the rules that need only the manifests.

func parsed(documents ...string) []manifest.Object {
	return must(manifest.Objects("f.yaml", []byte(strings.Join(documents, "\n---\n"))))
}

func object(apiVersion, kind, metadata, spec string) string {
	return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {%s}, spec: {%s}}", apiVersion, kind, metadata, spec)
}

func platformWith(components string) string {
	return object("datasciencecluster.opendatahub.io/v2", "DataScienceCluster", "name: dsc", "components: {"+components+"}")
}

func modelWith(metadata, runtime string) string {
	spec := "predictor: {model: {runtime: '" + runtime + "'}}"
	return object("serving.kserve.io/v1beta1", "InferenceService", "name: m, namespace: a, "+metadata, spec)
}

func runtimeIn(namespace string) string {
	return object("serving.kserve.io/v1alpha1", "ServingRuntime", "name: vllm, namespace: '"+namespace+"'", "")
}

func checkerOf(releaseName string, input Input) *checker {
	return &checker{input: input, tree: treeOf(input), choice: Choice{Release: must(release.Named(releaseName))}}
}

// levelsOf lists an entry's remarks as "error deleted", with commas between them.
func levelsOf(remarks []reports.Remark) string {
	var levels []string
	for _, remark := range remarks {
		levels = append(levels, string(remark.Level)+" "+remark.Topic)
	}
	return strings.Join(levels, ", ")
}

func TestWhatTheTreeSaysOfAnObject(t *testing.T) {
	const removed = "kserve: {managementState: Removed}"
	const serverless = "annotations: {serving.kserve.io/deploymentMode: Serverless}"
	const queued = "labels: {kueue.x-k8s.io/queue-name: default}"
	model := modelWith("", "")
	served := modelWith("", "vllm")
	runtime := parsed(runtimeIn("a"))
	managed := platformWith("kserve: {managementState: Managed}")
	withKueue := platformWith("kserve: {managementState: Managed}, kueue: {managementState: Unmanaged}")
	job := object("batch/v1", "Job", "name: j", `args: ['oc patch dsc dsc -p {"kserve": "Managed"}']`)
	plainJob := strings.Replace(job, `"Managed"`, `{"managementState": "Managed"}`, 1)
	pipelines := object("datasciencepipelinesapplications.opendatahub.io/v1", "DataSciencePipelinesApplication", "name: p", "")
	for name, test := range map[string]struct {
		release string
		input   Input
		want    string
	}{
		"no platform":          {"3.4", Input{Objects: parsed(model)}, ""},
		"Managed":              {"3.4", Input{Objects: parsed(model, managed)}, ""},
		"Removed":              {"3.4", Input{Objects: parsed(model, platformWith(removed))}, "error component removed"},
		"not set":              {"3.4", Input{Objects: parsed(model), Given: parsed(platformWith(""))}, "error component removed"},
		"only configuration":   {"3.4", Input{Objects: parsed(runtimeIn("a"), platformWith(removed))}, "warning component removed"},
		"a guessed platform":   {"3.4", Input{Objects: parsed(model, platformWith(removed)), Guessed: true}, "warning component removed"},
		"a script switches it": {"3.4", Input{Objects: parsed(model, platformWith(removed), job)}, "warning component removed"},
		"a plain script":       {"3.4", Input{Objects: parsed(model, platformWith(removed), plainJob)}, "note component"},
		"set next door": {
			"3.4", Input{Objects: parsed(model, platformWith("")), Elsewhere: parsed(managed)}, "warning component removed",
		},
		"ModelMesh serves it": {"2.25", Input{Objects: parsed(model, platformWith("modelmeshserving: {managementState: Managed}"))}, ""},
		"the key of v1": {
			"2.25", Input{Objects: parsed(pipelines, platformWith("datasciencepipelines: {managementState: Managed}"))}, "",
		},
		"Serverless on 3":       {"3.3", Input{Objects: parsed(modelWith(serverless, ""))}, "error deployment mode"},
		"Serverless on 2":       {"2.25", Input{Objects: parsed(modelWith(serverless, ""))}, ""},
		"a runtime beside it":   {"3.4", Input{Objects: parsed(served, runtimeIn("a"))}, ""},
		"a runtime next door":   {"3.4", Input{Objects: parsed(served), Elsewhere: parsed(runtimeIn(""))}, ""},
		"another's runtime":     {"3.4", Input{Objects: parsed(served, runtimeIn("b"))}, "warning missing"},
		"a deleted runtime":     {"3.4", Input{Objects: parsed(served), Old: parsed(runtimeIn("a"))}, "error deleted"},
		"a moved runtime":       {"3.4", Input{Objects: parsed(served), Old: runtime, Elsewhere: runtime}, ""},
		"the operator's queue":  {"3.4", Input{Objects: parsed(modelWith(queued, ""), withKueue)}, ""},
		"a queue not asked for": {"3.5", Input{Objects: parsed(modelWith(queued, ""), withKueue)}, "warning missing"},
	} {
		c := checkerOf(test.release, test.input)
		e := newEntry(&c.input, test.input.Objects[0])
		c.checkComponent(e)
		c.checkDeploymentMode(e)
		c.checkReferences(e, e.sent)
		got := levelsOf(e.Remarks)
		if got != test.want {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestWhatADeletionDoes(t *testing.T) {
	dsc := platformWith("")
	dsci := object("dscinitialization.opendatahub.io/v2", "DSCInitialization", "name: dsci", "")
	namespace := object("v1", "Namespace", "name: a", "")
	model := modelWith("", "")
	for name, test := range map[string]struct {
		input Input
		cases int
		want  string
	}{
		"nothing":                {Input{Old: parsed(dsc, model), Objects: parsed(dsc, model)}, 0, ""},
		"a workload":             {Input{Old: parsed(dsc, model), Objects: parsed(dsc)}, 1, ""},
		"a platform in use":      {Input{Old: parsed(dsc, model), Objects: parsed(model)}, 1, "error deleted"},
		"an unused platform":     {Input{Old: parsed(dsc)}, 1, "warning deleted"},
		"the initialization":     {Input{Old: parsed(dsci, dsc), Objects: parsed(dsc)}, 1, "warning deleted"},
		"a workload's namespace": {Input{Old: parsed(namespace, model), Objects: parsed(model)}, 1, "warning deleted"},
		"an empty namespace":     {Input{Old: parsed(namespace)}, 0, ""},
	} {
		c := checkerOf("3.4", test.input)
		c.judgeDeletions()
		var remarks []reports.Remark
		for _, e := range c.entries {
			remarks = append(remarks, e.Remarks...)
		}
		if len(c.entries) != test.cases || levelsOf(remarks) != test.want {
			t.Errorf("%s: %d cases, with %q", name, len(c.entries), levelsOf(remarks))
		}
	}
}

func TestAMissingProfileIsCertainOnlyWhereProfilesAreDefined(t *testing.T) {
	other := object("infrastructure.opendatahub.io/v1", "HardwareProfile", "name: other", "")
	accelerator := object("dashboard.opendatahub.io/v1", "AcceleratorProfile", "name: gpu", "")
	for name, test := range map[string]struct {
		input   Input
		certain bool
	}{
		"workloads alone":  {Input{}, false},
		"other profiles":   {Input{Objects: parsed(other)}, true},
		"the platform":     {Input{Given: parsed(platformWith(""))}, true},
		"a remote base":    {Input{Objects: parsed(other), Partial: true}, false},
		"profiles of 2.25": {Input{Objects: parsed(other), Elsewhere: parsed(accelerator)}, false},
	} {
		if checkerOf("3.4", test.input).definesAllProfiles("gpu") != test.certain {
			t.Errorf("%s: certain is not %v", name, test.certain)
		}
	}
}

func TestAManifestMayLeaveOutWhatTheOperatorHasSet(t *testing.T) {
	for spec, mayBe := range map[string]bool{
		"groupsConfig: {adminGroups: a}":                      true,
		"groupsConfig: {adminGroups: a}, templateOrder: 1":    false,
		"groupsConfig: {adminGroups: a}, notebookSizes: [{}]": false,
	} {
		c := checkerOf("2.25", Input{Objects: parsed(object("opendatahub.io/v1alpha", "OdhDashboardConfig", "name: c", spec))})
		e := newEntry(&c.input, c.input.Objects[0])
		refusal := admit(t.Context(), kinds.Describe(kindOf(e.source)).SchemaIn(c.choice.Release), e.sent, nil).Err
		if refusal == nil || c.mayBeIncomplete(e, refusal) != mayBe {
			t.Errorf("%s: %v", spec, refusal)
		}
	}
}
