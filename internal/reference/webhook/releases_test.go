package webhook

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/defects"
	"github.com/odhsim/odhsim/internal/reference/engine/enginetest"
	"github.com/odhsim/odhsim/internal/release"
)

var dscV1 = api.DataScienceCluster.GroupKind().WithVersion("v1")

func TestOnlyALaterReleaseRefusesAV1WriteThatWouldLoseComponents(t *testing.T) {
	const managed = "spec: {components: {trainer: {managementState: Managed}, mlflowoperator: {managementState: Managed}}}"
	for name, denial := range map[string]string{"3.3": "", "3.4": "[mlflowoperator, trainer]", "3.5": "[mlflowoperator, trainer]"} {
		cluster := enginetest.New(t, enginetest.Singleton(api.DataScienceCluster, managed)).Playing(name)
		written := enginetest.Singleton(dscV1, "spec: {}")
		response := admit(t, cluster, "/validate-datasciencecluster", written, written)
		if response.Allowed != (denial == "") || !strings.Contains(response.Result.Message, denial) {
			t.Errorf("%s answers %s", name, api.JSON(response))
		}
	}
}

func TestWhetherTheDefaulterAddsStanzasFollowsTheRelease(t *testing.T) {
	const needsDefault = "{modelregistry: {managementState: Managed}}"
	for _, row := range []struct {
		release, components string
		filled              bool
	}{{"3.4", "{}", true}, {"3.5", "{}", false}, {"3.5", needsDefault, true}} {
		dsc := enginetest.Singleton(api.DataScienceCluster, "spec: {components: "+row.components+"}")
		admit(t, enginetest.New(t).Playing(row.release), "/mutate-datasciencecluster", nil, dsc)
		if filled := api.Contains(dsc.Object, enginetest.Parse("spec: {components: {ray: {}}}")); filled != row.filled {
			t.Errorf("%+v gives %s", row, api.JSON(dsc))
		}
	}
}

func TestGoTypesDropZerosButNotThoseOfPointers(t *testing.T) {
	g := NewWithT(t)
	r, err := release.Named("3.5")
	g.Expect(err).NotTo(HaveOccurred())
	dsc := enginetest.Singleton(api.DataScienceCluster, `spec: {components: {kserve: {
  enableLLMInferenceServiceTLS: false, nim: {airGapped: false}, modelCache: {cacheSize: 1024Mi, nodeNames: []}}}}`)
	g.Expect(rewriteDSC(r, dsc)).To(Succeed())
	g.Expect(api.JSON(componentsIn(dsc, "spec")["kserve"])).To(MatchJSON(
		`{"enableLLMInferenceServiceTLS": false, "nim": {}, "wva": {}, "modelsAsService": {}, "modelCache": {"cacheSize": "1Gi"}}`))

	wrong := enginetest.Singleton(api.DataScienceCluster, "spec: {components: {ray: {managementState: true}}}")
	g.Expect(rewriteDSC(r, wrong)).To(MatchError(ContainSubstring("spec.components.ray.managementState")))
}

func TestTheAIGatewayOutlastsAnyRoundTripThroughV1(t *testing.T) {
	g := NewWithT(t)
	cluster := enginetest.New(t).Playing("3.5")
	c := converter{release: cluster.Release, defects: cluster.Defects}
	random := rand.New(rand.NewPCG(8, 8))
	state := func() string { return "managementState: " + []string{"Managed", "Removed"}[random.IntN(2)] }
	for range 20 {
		maas := state()
		gateway := state()
		given := "{" + gateway + ", modelsAsAService: {" + maas + "}, batchGateway: {" + state() + "}}"
		dsc := enginetest.Singleton(api.DataScienceCluster, "spec: {components: {aigateway: "+given+"}}")
		g.Expect(c.convertDSC(dsc, dscV1)).To(Succeed())
		expectFields(t, dsc, "spec: {components: {aigateway: null, kserve: {modelsAsService: {"+maas+"}}}}")
		g.Expect(c.convertDSC(dsc, api.DataScienceCluster)).To(Succeed())
		if strings.HasSuffix(maas, "Managed") {
			// Models as a service switch their gateway on.
			given = strings.Replace(given, gateway, maas, 1)
		}
		expectFields(t, dsc, "spec: {components: {aigateway: "+given+"}}")
		g.Expect(dsc.GetAnnotations()).To(BeEmpty())
	}
}

// writeThroughV1 returns what release 3.5 stores after a v1 client has read an object and written it back.
func writeThroughV1(t *testing.T, stored string, on []defects.ID) (*unstructured.Unstructured, enginetest.Cluster) {
	cluster := enginetest.New(t, enginetest.Singleton(api.DataScienceCluster, stored)).Playing("3.5")
	cluster.Defects.Set(on)
	c := converter{release: cluster.Release, defects: cluster.Defects}
	dsc := enginetest.Singleton(api.DataScienceCluster, stored)
	enginetest.Must(t, c.convertDSC(dsc, dscV1))
	admit(t, cluster, "/validate-datasciencecluster", dsc, dsc)
	enginetest.Must(t, c.convertDSC(dsc, api.DataScienceCluster))
	return dsc, cluster
}

func TestOnlyTheDefectMovesModelsAsAServiceInARoundTrip(t *testing.T) {
	const stanzas = "spec: {components: {kserve: {modelsAsService: {managementState: %s}}, " +
		"aigateway: {managementState: %s, modelsAsAService: {managementState: %s}}}}"
	for _, row := range []struct{ stored, withDefect string }{
		{fmt.Sprintf(stanzas, "Removed", "Removed", "Managed"), fmt.Sprintf(stanzas, "Managed", "Managed", "Managed")},
		{fmt.Sprintf(stanzas, "Managed", "Removed", "Removed"), fmt.Sprintf(stanzas, "Removed", "Removed", "Removed")},
	} {
		for _, on := range [][]defects.ID{nil, {defects.V1WriteMovesMaaS}} {
			dsc, cluster := writeThroughV1(t, row.stored, on)
			wanted := row.stored
			if on != nil {
				wanted = row.withDefect
			}
			expectFields(t, dsc, wanted)
			NewWithT(t).Expect(dsc.GetAnnotations()).To(BeEmpty())
			NewWithT(t).Expect(cluster.Defects.Showed(defects.V1WriteMovesMaaS)).To(Equal(on != nil))
		}
	}
}

func TestOnlyTheDefectErasesSettingsInARoundTrip(t *testing.T) {
	const stored = "spec: {components: {mlflowoperator: {gatewayName: ours}, mcplifecycleoperator: {managementState: Removed}}}"
	const erased = "spec: {components: {mlflowoperator: {gatewayName: null}, mcplifecycleoperator: {managementState: null}}}"
	for wanted, on := range map[string][]defects.ID{stored: nil, erased: {defects.V1WriteDropsSettings}} {
		dsc, cluster := writeThroughV1(t, stored, on)
		expectFields(t, dsc, wanted)
		NewWithT(t).Expect(cluster.Defects.Showed(defects.V1WriteDropsSettings)).To(Equal(on != nil))
	}
}

func TestABundleMustBeCertificatesAlone(t *testing.T) {
	for bundle, fault := range map[string]string{
		"":     "",
		" ":    "no valid PEM blocks found in customCABundle",
		"text": "no valid PEM blocks found in customCABundle",
		"-----BEGIN KEY-----\nAAAA\n-----END KEY-----\n":                 `PEM block 1 has type "KEY"`,
		"-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n": "PEM block 1 is not a valid certificate",
	} {
		if got := faultInBundle(bundle); !strings.HasPrefix(got, fault) || (got == "") != (fault == "") {
			t.Errorf("%q: got %q", bundle, got)
		}
	}
}
