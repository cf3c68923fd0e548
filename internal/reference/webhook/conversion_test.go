package webhook

import (
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/odhsim/odhsim/internal/release"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/odhsim/odhsim/internal/api"
	kmm "github.com/odhsim/odhsim/internal/api/kmm/v1beta1"
	"github.com/odhsim/odhsim/internal/api/kmm/v1beta2"
	"github.com/odhsim/odhsim/internal/defects"
	"github.com/odhsim/odhsim/internal/reference/engine"
	"github.com/odhsim/odhsim/internal/reference/engine/enginetest"
)

func convert(t *testing.T, obj *unstructured.Unstructured, version string, on ...defects.ID) *unstructured.Unstructured {
	t.Helper()
	review := &apiextensionsv1.ConversionReview{Request: &apiextensionsv1.ConversionRequest{
		DesiredAPIVersion: obj.GroupVersionKind().Group + "/" + version,
		Objects:           []runtime.RawExtension{{Object: obj}},
	}}
	post(t, Conversion(release.Baseline(), defects.NewSwitches(on, io.Discard)), "/convert", review)
	if len(review.Response.ConvertedObjects) != 1 {
		t.Fatalf("converting to %s: %s", version, review.Response.Result.Message)
	}
	converted := &unstructured.Unstructured{}
	enginetest.Must(t, converted.UnmarshalJSON(review.Response.ConvertedObjects[0].Raw))
	return converted
}

func TestClusterRoundTripLosesNewComponentsOnlyWithTheDefect(t *testing.T) {
	random := rand.New(rand.NewPCG(6, 6))
	for range 25 {
		given := engine.Fields{}
		for _, component := range release.Baseline().Components {
			if component.Key != "" {
				given[component.Key] = engine.Fields{"managementState": []string{"Managed", "Removed"}[random.IntN(2)]}
			}
		}
		const status = "\nstatus: {conditions: [{type: AIPipelinesReady}]}"
		dsc := enginetest.Singleton(api.DataScienceCluster, "spec: {components: "+api.JSON(given)+"}"+status)
		v1 := convert(t, dsc, "v1")
		expectFields(t, v1, "spec: {components: {datasciencepipelines: "+api.JSON(given["aipipelines"])+"}}")
		expectFields(t, v1, "status: {conditions: [{type: DataSciencePipelinesReady}]}")
		back := convert(t, v1, "v2")
		expectFields(t, back, "spec: {components: "+api.JSON(given)+"}"+status)
		if len(back.GetAnnotations()) > 0 {
			t.Errorf("v2 shows the annotations %v", back.GetAnnotations())
		}

		for _, key := range []string{"trainer", "mlflowoperator", "sparkoperator"} {
			given[key] = engine.Fields{"managementState": "Removed"}
		}
		v1 = convert(t, dsc, "v1", defects.V1WriteDropsComponents)
		back = convert(t, v1, "v2", defects.V1WriteDropsComponents)
		expectFields(t, back, "spec: {components: "+api.JSON(given)+"}")
	}
}

func TestInitializationRoundTrip(t *testing.T) {
	const content = "{spec: {applicationsNamespace: apps, devFlags: {logLevel: debug}}, status: {phase: Ready}}"
	v1 := convert(t, enginetest.Singleton(api.DSCInitialization, content), "v1")
	expectFields(t, v1, content)
	expectFields(t, convert(t, v1, "v2"), content)
}

func TestPreflightRoundTripLosesEntriesOnlyWithTheDefect(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 7))
	losses := 0
	for range 25 {
		var original v1beta2.PreflightValidation
		// The names repeat across the namespaces, and the entries are in the order that the way back gives them.
		for _, namespace := range []string{"a", "b", "c"} {
			for i := range 2 + random.IntN(3) {
				entry := v1beta2.ModuleStatus{Namespace: namespace, Name: fmt.Sprint("module", i)}
				entry.StatusReason = fmt.Sprint(random.Int())
				original.Status.Modules = append(original.Status.Modules, entry)
			}
		}
		roundTrip := func(on ...defects.ID) []v1beta2.ModuleStatus {
			c := converter{defects: defects.NewSwitches(on, io.Discard)}
			var old kmm.PreflightValidation
			var back v1beta2.PreflightValidation
			c.preflightToV1beta1(original.DeepCopy(), &old)
			c.preflightToV1beta2(&old, &back)
			return back.Status.Modules
		}
		if got := roundTrip(); !slices.Equal(got, original.Status.Modules) {
			t.Errorf("got %v, want %v", got, original.Status.Modules)
		}
		losses += len(original.Status.Modules) - len(roundTrip(defects.V1beta1LosesEntries))
	}
	// The defect's order is random, and spares one trip in 28 at most. It does not spare all 25.
	if losses == 0 {
		t.Error("the defect lost no entry")
	}
}
