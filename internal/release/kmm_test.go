package release

import (
	"maps"
	"slices"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/defects"
)

func TestAVersionOfKMMIsComparedWithItsDesign(t *testing.T) {
	versions := map[string]string{
		"2.1.1": "2.1", "2.3.0": "2.1", "2.4.0-rc.1": "2.6", "v2.4": "2.6", "2.9.1": "2.6", "1.1.0": "2.1", "3.4.0-ea.1": "2.1", "": "2.1",
	}
	for version, want := range versions {
		NewWithT(t).Expect(KMMFor(version).Name).To(Equal(want), version)
	}
}

func TestKMMIsChosenApartFromThePlatform(t *testing.T) {
	g := NewWithT(t)
	current, err := KMMNamed("v2.6.0")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(KMMNamed("2.2")).Error().To(MatchError(ContainSubstring("choose from 2.1, 2.6")))

	platform := named(t, "3.3")
	both := platform.WithKMM(current).In(api.RHOAI.Name)
	g.Expect(both.Has(PreflightPulls)).To(BeTrue())
	g.Expect(platform.Has(PreflightPulls)).To(BeFalse())
	g.Expect(both.HasDefect(defects.MissingImageWaits)).To(BeTrue())
	g.Expect(both.ChooseDefects("D4")).Error().To(MatchError(ContainSubstring("KMM 2.6 does not have D4")))
	g.Expect(FixOf(defects.StaleVerification)).To(Equal("KMM 2.6"))
	g.Expect(FixOf(defects.MissingImageWaits)).To(BeEmpty())
}

func TestEachKMMHasItsOwnSchemas(t *testing.T) {
	type shape struct {
		verdicts  string
		ocpFields []string
	}
	shapes := map[string]shape{
		"2.1": {verdicts: `["True","False"]`, ocpFields: []string{"releaseImage", "useRTKernel", "pushBuiltImage"}},
		"2.6": {verdicts: `["Success","Failure","InProgress"]`, ocpFields: []string{"kernelVersion", "dtkImage", "pushBuiltImage"}},
	}
	for _, k := range KMMs() {
		g := NewWithT(t)
		crds, err := k.CRDs()
		g.Expect(err).NotTo(HaveOccurred())
		want := shapes[k.Name]
		for _, crd := range crds {
			if crd.Spec.Names.Kind == api.Module.Kind {
				continue
			}
			for _, served := range crd.Spec.Versions {
				root := served.Schema.OpenAPIV3Schema
				g.Expect(api.JSON(root.Properties["status"])).To(ContainSubstring(want.verdicts), "%s %s %s", k, crd.Name, served.Name)
				if crd.Spec.Names.Kind == api.PreflightValidationOCP.Kind {
					g.Expect(slices.Collect(maps.Keys(root.Properties["spec"].Properties))).To(ConsistOf(want.ocpFields))
				}
			}
		}
	}
}
