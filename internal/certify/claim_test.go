package certify

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/odhsim/odhsim/internal/release"

	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/target"
	"github.com/odhsim/odhsim/internal/testbed"
)

// crdServer serves every CRD with one version.
type crdServer struct {
	client.WithWatch
	version string
}

func (s crdServer) Get(_ context.Context, _ client.ObjectKey, obj client.Object, _ ...client.GetOption) error {
	crd := obj.(*apiextensionsv1.CustomResourceDefinition)
	crd.Spec.Versions = []apiextensionsv1.CustomResourceDefinitionVersion{{Name: s.version}}
	return nil
}

func TestAClaimCoversOnlyWhatTheTargetImplements(t *testing.T) {
	g := NewWithT(t)
	program := filepath.Join(t.TempDir(), "manager")
	g.Expect(os.WriteFile(program, []byte("abc"), 0o600)).To(Succeed())
	file := &target.File{
		Implements: []api.Project{kmm},
		Programs:   []target.Program{{Name: "manager", Command: program}},
		Waivers:    []target.Waiver{{Check: "a check", Reason: "a reason"}},
	}
	claim, err := NewClaim(t.Context(), &testbed.Info{Release: release.Baseline(), Client: crdServer{version: "v1"}}, file, "", "")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(claim.SelfTest).To(BeFalse())
	g.Expect(claim.Implements).To(ConsistOf("kmm"))
	g.Expect(claim.Supports).To(BeEmpty())
	g.Expect(claim.Waivers).To(Equal(map[string]string{"a check": "a reason"}))
	g.Expect(claim.Setting.Simulated).To(ContainElements("the controllers of odh", "the controllers of olm"))
	g.Expect(claim.Binaries).To(HaveKeyWithValue("manager", HavePrefix("sha256:ba7816bf8f01cfea")))
	g.Expect(claim.CRDs).To(And(HaveLen(1), HaveKey(api.CRDName(api.PreflightValidation))))

	changed := reports.Claim{Implements: claim.Implements}
	g.Expect(addCRDs(t.Context(), &changed, crdServer{version: "v2"}, nil)).To(Succeed())
	g.Expect(changed.CRDs).NotTo(Equal(claim.CRDs))
}

func TestOdhsimAsAProcessIsStillASelfTest(t *testing.T) {
	g := NewWithT(t)
	self, err := os.Executable()
	g.Expect(err).NotTo(HaveOccurred())
	for _, file := range []*target.File{nil, {Programs: []target.Program{{Command: self}}}} {
		var claim reports.Claim
		g.Expect(addBinaries(&claim, file)).To(Succeed())
		g.Expect(notice(claim)).To(HavePrefix(selfTest))
	}
}

func TestCheckTarget(t *testing.T) {
	platform := []api.Project{odh}
	waiving := func(check string) target.File {
		return target.File{Implements: platform, Release: "1.0.0", Supports: Features, Waivers: []target.Waiver{{Check: check}}}
	}
	g := NewWithT(t)
	for _, name := range []string{"load/toggle", "Latency and load: toggle"} {
		g.Expect(CheckTarget(new(waiving(name)))).To(Succeed())
	}
	for want, file := range map[string]target.File{
		"needs the simulator":      {Cluster: &target.Cluster{}},
		"nothing to certify":       {Release: "1.0.0"},
		"needs a release":          {Implements: platform},
		`unknown feature "magic"`:  {Implements: platform, Release: "1.0.0", Supports: []string{"magic"}},
		`there is no check "typo"`: waiving("typo"),
	} {
		g.Expect(CheckTarget(&file)).To(MatchError(ContainSubstring(want)))
	}
}

func TestAFeatureAddsItsScenariosToARun(t *testing.T) {
	g := NewWithT(t)
	claim := *flawless(g).Claim
	builds := ContainElement(HaveField("Scenario.File", HaveSuffix("preflight/builds.feature")))
	g.Expect(Checks(claim)).To(builds)
	claim.Supports = nil
	g.Expect(Checks(claim)).NotTo(builds)
}
