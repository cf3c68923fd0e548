package api

import (
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
)

func decode(t *testing.T, text string) any {
	t.Helper()
	var value any
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func TestContains(t *testing.T) {
	have := decode(t, `{"a": 1, "list": [{"x": 1, "y": 2}, "b"]}`)
	for want, contained := range map[string]bool{
		`{}`:                        true,
		`{"a": 1, "absent": null}`:  true,
		`{"list": [{"x": 1}, "b"]}`: true,
		`{"a": null}`:               false,
		`{"a": "1"}`:                false,
		`{"a": {}}`:                 false,
		`{"absent": []}`:            false,
		`{"list": [{"x": 1}]}`:      false,
		`{"list": ["b", {"x": 1}]}`: false,
	} {
		if Contains(have, decode(t, want)) != contained {
			t.Errorf("%s: want %t", want, contained)
		}
	}
}

func TestAStatusOfAnEarlierGenerationIsNotCurrent(t *testing.T) {
	for status, current := range map[string]bool{
		`{}`:                        true,
		`{"observedGeneration": 2}`: true,
		`{"observedGeneration": 1}`: false,
		`{"observedGeneration": 2, "conditions": [{"type": "Ready", "observedGeneration": 1}]}`:                 false,
		`{"observedGeneration": 2, "conditions": [{"type": "Other", "observedGeneration": 1}]}`:                 true,
		`{"observedGeneration": 1, "conditions": [{"type": "ProvisioningSucceeded", "observedGeneration": 2}]}`: true,
	} {
		obj := Singleton(DataScienceCluster, nil)
		obj.SetGeneration(2)
		obj.Object["status"] = decode(t, status)
		err := Current(obj, "Ready")
		if (err == nil) != current {
			t.Errorf("%s: got %v", status, err)
		}
	}
}

func TestAKindIsMappedToItsStoredVersionIfThatIsServed(t *testing.T) {
	for want, served := range map[string][]string{"v2": {"v1", "v2"}, "v1": {"v1"}} {
		var versions []schema.GroupVersion
		for _, version := range served {
			versions = append(versions, schema.GroupVersion{Group: DataScienceCluster.Group, Version: version})
		}
		mapper := meta.NewDefaultRESTMapper(versions)
		for _, version := range versions {
			mapper.Add(version.WithKind(DataScienceCluster.Kind), meta.RESTScopeRoot)
		}
		mapping, err := Mapping(mapper, DataScienceCluster.GroupKind())
		if err != nil || mapping.GroupVersionKind.Version != want {
			t.Errorf("of %v: got %v, %v", served, mapping, err)
		}
	}
}

func TestNamesThatThePlatformFixes(t *testing.T) {
	pipelines := Component{Kind: "DataSciencePipelines"}
	for _, row := range []struct{ got, want string }{
		{pipelines.ReadyCondition(), "AIPipelinesReady"},
		{UsualName(pipelines.GVK().GroupKind()), "default-datasciencepipelines"},
		{Text(Singleton(DSCInitialization, nil), "metadata", "name"), "default-dsci"},
		{UsualName(HardwareProfile.GroupKind()), ""},
		{CRDName(Operator), "operators.operators.coreos.com"},
		{List(Pod).GetKind(), "PodList"},
		{JSON(InferenceService.Path("tolerations")), `["spec","predictor","tolerations"]`},
		{string(ProjectOf(Module.Group)), "kmm"},
		{string(ProjectOf(Operator.Group)), "olm"},
		{string(ProjectOf(Auth.Group)), "odh"},
	} {
		if row.got != row.want {
			t.Errorf("got %q, want %q", row.got, row.want)
		}
	}
}

func TestFlavoursAreFoundByName(t *testing.T) {
	for name, want := range map[string]Flavour{"": ODH, "odh": ODH, "rhoai": RHOAI, "other": {}} {
		got, err := FlavourNamed(name)
		if got != want || (err != nil) != (name == "other") {
			t.Errorf("%q: got %v, %v", name, got, err)
		}
	}
}
