package check

import (
	"testing"

	"github.com/odhsim/odhsim/internal/release"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/manifest"
	"github.com/odhsim/odhsim/internal/openshift"
)

func TestAMisspeltKindOrGroupIsRecognised(t *testing.T) {
	for _, test := range []struct{ apiVersion, kind, want string }{
		{"datasciencecluster.opendatahub.io/v2", "DataScienceCluser", api.DataScienceCluster.GroupKind().String()},
		{"datasciencecluster.opendatahub.io/v2", "DSC", api.DataScienceCluster.GroupKind().String()},
		{"datasciencecluster.opendatahub.io", "DataScienceCluster", api.DataScienceCluster.GroupKind().String()},
		{"datasciencecluster.odh.io/v2", "DataScienceCluster", api.DataScienceCluster.GroupKind().String()},
		{"datasciencecluster.opendatahub.io/v2", "DSCInitialization", api.DSCInitialization.GroupKind().String()},
		{"dscinitialisation.opendatahub.io/v2", "DSCInitialisation", api.DSCInitialization.GroupKind().String()},
		{"infrastucture.opendatahub.io/v1", "HardwareProfile", api.HardwareProfile.GroupKind().String()},
		{"infrastructure.opendatahub.io/v1", "hardwareprofiles", api.HardwareProfile.GroupKind().String()},
		{"v1", "HardwareProfile", api.HardwareProfile.GroupKind().String()},
		{"kubeflow.io/v1", "Notebook", "Notebook.kubeflow.org"},
		{"kubeflow.org/v1", "NoteBook", "Notebook.kubeflow.org"},
		{"kubeflow.org/v1", "Ｎｏｔｅｂｏｏｋ", "Notebook.kubeflow.org"},
		{"kubeflow.org/v1/", "Notebook", "Notebook.kubeflow.org"},
		{"kserve.io/v1beta1", "InferenceService", "InferenceService.serving.kserve.io"},
		{"serving.kserve.io/v1alpha1", "LLMInferenceServce", "LLMInferenceService.serving.kserve.io"},
	} {
		got, found := nearestKind(spelling{apiVersion: test.apiVersion, kind: test.kind})
		if !found || got.GroupKind().String() != test.want {
			t.Errorf("%s in %s: got %v", test.kind, test.apiVersion, got)
		}
	}
}

func TestRealNeighboursAreNotMisspelt(t *testing.T) {
	neighbours := []spelling{
		{"kmm.sigs.x-k8s.io/v1beta2", "PreflightValidationOCP"},
		{"operators.coreos.com/v1", "OperatorGroup"},
		{"operator.openshift.io/v1", "OpenShiftAPIServer"},
		{"config.openshift.io/v1", "OperatorHub"},
		{"serving.kserve.io/v1alpha1", "LLMInferenceServiceConfig"},
		{"serving.kserve.io/v1alpha1", "InferenceGraph"},
		{"serving.kserve.io/v1alpha1", "ServingRuntime"},
		{"serving.kubeflow.org/v1beta1", "InferenceService"},
		{"kubeflow.org/v1", "Profile"},
		{"kubeflow.org/v1", "NotebookList"},
		{"datasciencecluster.opendatahub.io/v2", "DataScienceClusterList"},
		{"datasciencepipelinesapplications.opendatahub.io/v1", "DataSciencePipelinesApplication"},
		{"infrastructure.cluster.x-k8s.io/v1", "HardwareProfile"},
		{"notebooks.gcp.upbound.io/v1", "Notebook"},
		{"notebook.example.test/v1", "Notebook"},
	}
	for _, component := range release.EveryComponent() {
		neighbours = append(neighbours, spelling{apiVersion: api.ComponentGroup.String(), kind: component.Kind})
	}
	var objects []manifest.Object
	for _, neighbour := range neighbours {
		objects = append(objects, manifest.Object{Unstructured: api.Object(api.Kind(neighbour.apiVersion, neighbour.kind), "", "a")})
	}
	for _, served := range openshift.Facade {
		objects = append(objects, manifest.Object{Unstructured: api.Object(served.GVK(), "", "a")})
	}
	for kind := range api.Scheme.AllKnownTypes() {
		// The scheme registers options and events in every group, which no manifest holds.
		if !api.Scheme.Recognizes(api.Kind("v1", kind.Kind)) || kind.Group == "" {
			objects = append(objects, manifest.Object{Unstructured: api.Object(kind, "", "a")})
		}
	}
	for written, meant := range misspeltKinds(objects) {
		t.Errorf("%v is taken for %v", written, meant)
	}
}

func TestAKindThatTheInputDefinesIsNotMisspelt(t *testing.T) {
	objects, err := manifest.Objects("f", []byte(`
{apiVersion: kubeflow.org/v1, kind: Notebooks}
---
{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, spec: {group: kubeflow.org, names: {kind: Notebooks}}}`))
	if err != nil {
		t.Fatal(err)
	}
	if len(misspeltKinds(objects[:1])) != 1 || len(misspeltKinds(objects)) != 0 {
		t.Errorf("got %v without the CRD, and %v with it", misspeltKinds(objects[:1]), misspeltKinds(objects))
	}
}
