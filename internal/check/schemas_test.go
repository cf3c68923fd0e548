package check

import (
	"strings"
	"testing"

	"github.com/odhsim/odhsim/internal/manifest"
	"github.com/odhsim/odhsim/internal/openshift"
	"github.com/odhsim/odhsim/internal/schemas"
)

func TestWorkloadSchemasAreClosedAtEveryDepth(t *testing.T) {
	// The sizes are the numbers of fields below spec in the baseline's own CRDs. A newer k8s.io/api would add to them.
	for name, size := range map[string]int{"Notebook": 1199, "InferenceService": 7071, "LLMInferenceService": 6205} {
		for _, version := range must(schemas.New(openshift.EnforcedCRD(openshift.MustAPI(name).CRD()))).Versions {
			fields := 0
			for _, node := range version.Nodes {
				if node.Path[0] != "spec" {
					continue
				}
				fields++
				if node.XPreserveUnknownFields && node.Name() != "adapters" || strings.HasPrefix(node.Name(), "$") {
					t.Errorf("%s is open, or an unfilled mark, in %s", node.Path, version.GVK)
				}
			}
			if fields != size {
				t.Errorf("%s has %d fields", version.GVK, fields)
			}
		}
	}
}

func TestWorkloadSchemasAskForWhatUpstreamDoes(t *testing.T) {
	for _, test := range []struct {
		kind, spec string
		accepted   bool
	}{
		{"Notebook", "{template: {spec: {containers: [{name: a, image: b}]}}}", true},
		{"Notebook", "{template: {spec: {containers: [{name: a}]}}}", false},
		{"Notebook", "{template: {spec: {containers: []}}}", false},
		{"Notebook", "{template: {metadata: {}, spec: {containers: [{name: a, image: b}]}}}", false},
		{"InferenceService", "{predictor: {sklearn: {storageUri: a, readinessProbe: {httpGet: {path: /}}}}}", true},
		{"InferenceService", "{predictor: {model: {modelFormat: {name: a}}, workerSpec: {tensorParallelSize: 2}}}", true},
		{"InferenceService", "{predictor: {}, transformer: {containers: [{name: a}]}, explainer: {art: {type: b}}}", true},
		{"InferenceService", "{predictor: {minReplicas: lots}}", false},
		{"InferenceService", "{predictor: {triton: {env: [{name: a, valeu: b}]}}}", false},
		{"InferenceService", "{}", false},
		{"LLMInferenceService", "{model: {uri: a}, router: {route: {}, gateway: {}, scheduler: {}}, template: {}}", true},
		{"LLMInferenceService", "{model: {name: a}}", false},
		{"LLMInferenceService", "{prefill: {worker: {volumes: [{name: a, emptyDir: {size: 1Gi}}]}}}", false},
	} {
		kind := must(schemas.New(openshift.EnforcedCRD(openshift.MustAPI(test.kind).CRD())))
		body := schemas.Fields{"spec": must(manifest.Value("spec", test.spec))}
		verdict := kind.Stored.Admit(t.Context(), body, nil, false)
		if verdict.Accepted() != test.accepted {
			t.Errorf("%s %s: unknown fields %v, errors %v", test.kind, test.spec, verdict.Unknown, verdict.Errors)
		}
	}
}
