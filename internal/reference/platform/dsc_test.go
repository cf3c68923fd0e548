package platform

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/odhsim/odhsim/internal/release"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/defects"
	"github.com/odhsim/odhsim/internal/reference/engine"
	"github.com/odhsim/odhsim/internal/reference/engine/enginetest"
)

func withComponents(components string) *unstructured.Unstructured {
	return enginetest.Singleton(api.DataScienceCluster, "spec: {components: "+components+"}")
}

func componentKind(kind string) schema.GroupVersionKind { return api.ComponentGroup.WithKind(kind) }

func TestExactlyTheManagedComponentsGetAnObject(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	for range 6 {
		stanzas := engine.Fields{}
		wanted := map[string]bool{}
		for _, component := range release.Baseline().Components.Kinds() {
			if component.Key != "" && random.IntN(2) == 0 {
				stanzas[component.Key] = engine.Fields{stateField: "Managed"}
				wanted[component.Kind] = true
			}
		}
		wanted["ModelController"] = wanted["Kserve"]
		cluster := enginetest.New(t, enginetest.DSCI(), withComponents(api.JSON(stanzas)),
			enginetest.Singleton(api.GatewayConfig, "status: {domain: odh.test}"))
		enginetest.Must(t, dscController(release.Baseline()).Reconcile(t.Context(), cluster.Env))
		for _, component := range release.Baseline().Components.Kinds() {
			exists := cluster.Find(component.GVK(), "", component.ObjectName()) != nil
			if exists != wanted[component.Kind] {
				t.Errorf("with %v, whether the %s exists is %t", stanzas, component.Kind, exists)
			}
		}
	}
}

func TestStatusRollsUp(t *testing.T) {
	const ready = "status: {conditions: [{type: Ready, status: 'True'}]}"
	const failing = "status: {conditions: [{type: Ready, status: 'False', message: broken}]}"
	const deleting = "metadata: {deletionTimestamp: '2020-01-01T00:00:00Z', finalizers: [a/b]}\n" + ready
	cases := []struct {
		name, state, ray                    string
		defect                              defects.ID
		rayReady, rayMessage, platformReady string
	}{
		{"ready", "Managed", ready, "", "True", "", "True"},
		{"failing", "Managed", failing, "", "False", "broken", "False"},
		{"removed", "Removed", failing, "", "False", "Component ManagementState is set to Removed", "True"},
		{"deleting", "Managed", deleting, "", "False", "Component CR is being deleted", "False"},
		{"deleting, with the defect", "Managed", deleting, defects.DeletingCountsAsReady, "True", "", "True"},
	}
	for _, test := range cases {
		t.Run(test.name, func(t *testing.T) {
			ray := enginetest.Singleton(componentKind("Ray"), test.ray)
			// The pass then leaves the component as the test made it.
			ray.SetAnnotations(map[string]string{engine.ManagedAnnotation: "false"})
			cluster := enginetest.New(t, enginetest.DSCI(), withComponents("{ray: {managementState: "+test.state+"}}"), ray)
			cluster.TurnOn(test.defect)
			enginetest.Must(t, dscController(release.Baseline()).Reconcile(t.Context(), cluster.Env))
			cluster.ExpectCondition(api.DataScienceCluster, "RayReady", test.rayReady, test.rayMessage)
			message := ""
			if test.platformReady == "False" {
				message = "Some components are not ready: ray"
			}
			cluster.ExpectCondition(api.DataScienceCluster, "Ready", test.platformReady, message)
		})
	}
}

func TestAMissingDomainBlocksOtherComponentsOnlyWithTheDefect(t *testing.T) {
	for _, on := range [][]defects.ID{nil, {defects.GatewayBlocksAll}} {
		cluster := enginetest.New(t, enginetest.DSCI(),
			withComponents("{dashboard: {managementState: Managed}, ray: {managementState: Managed}}"))
		cluster.TurnOn(on...)
		err := dscController(release.Baseline()).Reconcile(t.Context(), cluster.Env)
		if err == nil || !strings.Contains(err.Error(), "gateway domain is missing for Dashboard") {
			t.Errorf("got %v", err)
		}
		cluster.ExpectAbsent(componentKind("Dashboard"), "", "default-dashboard")
		blocked := cluster.Find(componentKind("Ray"), "", "default-ray") == nil
		if blocked != (on != nil) {
			t.Errorf("with defects %v, whether Ray is blocked is %t", on, blocked)
		}
	}
}

func TestEveryReleaseNamesKnownInputs(t *testing.T) {
	for _, r := range release.All() {
		enginetest.Must(t, checkInputs(r))
	}
}

func TestTheOldPlaceOfMaaSTurnsTheAIGatewayOn(t *testing.T) {
	dsc := withComponents("{kserve: {managementState: Managed, modelsAsService: {managementState: Managed}}}")
	cluster := enginetest.New(t, enginetest.DSCI(), dsc).Playing("3.5")
	enginetest.Must(t, dscController(cluster.Release).Reconcile(t.Context(), cluster.Env))
	cluster.ExpectCondition(api.DataScienceCluster, modulesReady, "False", "Some modules are not ready: aigateway, kserve")
	cluster.Expect(componentKind("AIGateway"), "", "default-aigateway", "spec: {modelsAsAService: {managementState: Managed}}")
}

func TestOnlyAGateOfThisVersionBlocks(t *testing.T) {
	for key, blocks := range map[string]bool{"ack-0.0.0-storage": true, "ack-9.0.0-storage": false} {
		gate := enginetest.Object(api.ConfigMap, api.ODH.OperatorNamespace, "gates", "data: {"+key+": Move it}")
		gate.SetLabels(map[string]string{gateLabel: "true"})
		cluster := enginetest.New(t, enginetest.DSCI(), withComponents("{ray: {managementState: Managed}}"), gate).Playing("3.5")
		err := dscController(cluster.Release).Reconcile(t.Context(), cluster.Env)
		absent := cluster.Find(componentKind("Ray"), "", "default-ray") == nil
		if absent != blocks || (err != nil) != blocks {
			t.Errorf("with %s, whether Ray is absent is %t, and the pass gives %v", key, absent, err)
		}
	}
}
