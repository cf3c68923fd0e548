package release

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/defects"
)

func named(t *testing.T, name string) *Release {
	r, err := Named(name)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return r
}

// digest is of spec.versions, without descriptions, as JSON with sorted keys.
func digest(g *WithT, crd *definition) string {
	var versions any
	g.Expect(api.Reshape(crd.Spec.Versions, &versions)).To(Succeed())
	hash := sha256.New()
	encoder := json.NewEncoder(hash)
	encoder.SetEscapeHTML(false)
	g.Expect(encoder.Encode(versions)).To(Succeed())
	return fmt.Sprintf("%.8x", hash.Sum(nil))
}

func TestSchemasAreThePublishedOnes(t *testing.T) {
	// The digests are of upstream's DataScienceCluster, DSCInitialization and HardwareProfile.
	for _, published := range []struct {
		release string
		flavour api.Flavour
		digests []string
	}{
		{"2.25", api.RHOAI, []string{"f91c9f50d21bdee2", "5eba22c1c5521a16", "d8752c12cf20bb4f"}},
		{"3.3", api.ODH, []string{"dda6d7e5b93bceba", "7a6d01105e8bdb9a", "6c03e200d6171816"}},
		{"3.3", api.RHOAI, []string{"817b817e5ed13934", "2e28a31d2828cd5e", "6c03e200d6171816"}},
		// This row also shows that the one above has left the shared schemas as they were.
		{"3.4.0-ea.1", api.ODH, []string{"f90cbe50e9eb4857", "5573819a3b22d127", "6c03e200d6171816"}},
		{"3.4", api.ODH, []string{"f5dfe0527d49a6c6", "5573819a3b22d127", "6c03e200d6171816"}},
		{"3.5", api.ODH, []string{"d8b2b5df2a708404", "9eaf760af06b1076", "6c03e200d6171816"}},
	} {
		g := NewWithT(t)
		crds, err := named(t, published.release).In(published.flavour.Name).CRDs(api.ProjectODH, published.flavour)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect([]string{digest(g, crds[0]), digest(g, crds[1]), digest(g, crds[2])}).To(Equal(published.digests), published.release)
	}
	for project, published := range map[api.Project]map[string]string{
		api.ProjectKMM: {"PreflightValidation": "bf80376ddb1afbd8"},
		api.ProjectOLM: {"Operator": "4ee0d905d80a13a0"},
	} {
		g := NewWithT(t)
		crds, err := Baseline().CRDs(project, api.ODH)
		g.Expect(err).NotTo(HaveOccurred())
		digests := map[string]string{}
		for _, crd := range crds {
			digests[crd.Spec.Names.Kind] = digest(g, crd)
		}
		for kind, wanted := range published {
			g.Expect(digests).To(HaveKeyWithValue(kind, wanted))
		}
	}
}

func TestCRDsAreTheCallersToChange(t *testing.T) {
	g := NewWithT(t)
	for _, project := range api.Projects {
		first, err := Baseline().CRDs(project, api.ODH)
		g.Expect(err).NotTo(HaveOccurred())
		first[0].Spec.Versions = nil
		second, err := Baseline().CRDs(project, api.ODH)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(second[0].Spec.Versions).NotTo(BeEmpty(), "%s", project)
	}
}

func TestEachDescriptionAgreesWithItself(t *testing.T) {
	g := NewWithT(t)
	builds := All()
	for _, r := range All() {
		builds = append(builds, r.In(api.RHOAI.Name))
	}
	for _, r := range builds {
		for _, id := range r.Defects {
			defect, _ := defects.Find(id)
			g.Expect(defect.Project).To(BeEquivalentTo(api.ProjectODH), "%s: %s", r.Name, id)
		}
		stanzas := r.Schema(r.Stored(api.DataScienceCluster.GroupKind())).Properties["spec"].Properties["components"].Properties
		if !r.Has(Reconciliation) {
			continue
		}
		for _, component := range r.Components {
			if component.Key != "" {
				g.Expect(stanzas).To(HaveKey(component.Key), r.Name)
			}
		}
		for _, key := range r.Conversion.V2Only {
			g.Expect(stanzas).To(HaveKey(key), r.Name)
		}
	}
}

func TestAFlavourMayBuildAReleaseOtherwise(t *testing.T) {
	g := NewWithT(t)
	community := named(t, "3.3")
	product := community.In(api.RHOAI.Name)
	g.Expect(product.Name).To(Equal("3.3"))
	g.Expect(product.Has("profile-merging")).To(BeTrue())
	g.Expect(product.Has("spark")).To(BeFalse())
	g.Expect(community.Has("profile-merging")).To(BeFalse())
	g.Expect(product.In(api.ODH.Name)).To(BeIdenticalTo(community))
	g.Expect(product.In("")).To(BeIdenticalTo(product))
	g.Expect(Baseline().In(api.RHOAI.Name)).To(BeIdenticalTo(Baseline()))

	misspelt := Release{Backports: []Capability{"profile-merger"}}
	g.Expect(misspelt.addBackports(Capabilities())).To(MatchError(ContainSubstring(`"profile-merger"`)))
}

func TestAnEditOfAFieldThatIsNotThereIsRefused(t *testing.T) {
	for _, fields := range []string{`{"spec.nothing": null}`, `{"spec.nothing.below": {"type": "string"}}`} {
		edit := schemaEdit{Kind: api.DataScienceCluster.Kind}
		NewWithT(t).Expect(json.Unmarshal([]byte(fields), &edit.Fields)).To(Succeed())
		r := Release{edits: []schemaEdit{edit}}
		NewWithT(t).Expect(r.buildPlatformCRDs()).Error().To(MatchError(ContainSubstring(`there is no field "nothing"`)))
	}
}

func TestAnOperatorIsComparedWithTheNearestCompleteRelease(t *testing.T) {
	for version, want := range map[string]string{
		"3.0.0": "3.3", "3.3.2": "3.3", "3.4.0-ea.1": "3.4.0-ea.1", "3.4.0-ea.2": "3.4.0-ea.1", "3.4.1": "3.4", "3.5.0": "3.5",
		"3.6.0": "3.5", "4.0.0": "3.5", "0.1.0": "3.4.0-ea.1", "": "3.4.0-ea.1",
	} {
		NewWithT(t).Expect(ForOperator(version).Name).To(Equal(want), version)
	}
	for version, want := range map[string]bool{"3.5.9": false, "3.6.0-ea.1": true, "4.0.0": true, "": false} {
		NewWithT(t).Expect(named(t, "3.5").Precedes(version)).To(Equal(want), version)
	}
}

func TestANewerOperatorBringsItsOwnComponents(t *testing.T) {
	g := NewWithT(t)
	crds, err := Baseline().CRDs(api.ProjectODH, api.ODH)
	g.Expect(err).NotTo(HaveOccurred())
	stanzas := schemaOf(crds[0], api.DataScienceCluster).Properties["spec"].Properties["components"].Properties
	stanzas["newcomer"] = stanzas["ray"]
	delete(stanzas, "ray")
	for _, kind := range []string{"Newcomer", "Helper"} {
		crd := &definition{}
		crd.Spec.Group = api.ComponentGroup.Group
		crd.Spec.Names.Kind = kind
		crds = append(crds, crd)
	}
	newer := Baseline().WithComponentsOf(crds)
	g.Expect(without(newer.componentKinds(), Baseline().componentKinds())).To(ConsistOf("Newcomer"))
	g.Expect(without(Baseline().componentKinds(), newer.componentKinds())).To(ConsistOf("Ray"))
}

func TestAReleaseHasOnlyItsOwnDefects(t *testing.T) {
	g := NewWithT(t)
	r := named(t, "v3.4.0")
	known, err := r.ChooseDefects("known")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(known).To(ContainElements(defects.ExportersDropped, defects.StaleVerification))
	g.Expect(known).NotTo(ContainElement(defects.V1WriteDropsComponents))
	g.Expect(r.ChooseDefects("BUG-1")).Error().To(MatchError(ContainSubstring("release 3.4 does not have BUG-1")))
	g.Expect(r.NewSwitches([]defects.ID{defects.V1WriteDropsComponents}, io.Discard).On(defects.V1WriteDropsComponents)).To(BeFalse())
	g.Expect(FixOf(defects.V1WriteDropsComponents)).To(Equal("3.4"))
	g.Expect(FixOf(defects.UnguardedRules)).To(BeEmpty())
}

func TestAMisspeltNameIsNeverTakenForAbsent(t *testing.T) {
	g := NewWithT(t)
	g.Expect(Named("3.9")).Error().To(MatchError(ContainSubstring("3.4.0-ea.1, 3.4, 3.5")))
	g.Expect(func() { Baseline().Has("no-such-capability") }).To(Panic())
}

func TestChangesAreWorkedOutFromTheDescriptions(t *testing.T) {
	var page strings.Builder
	WriteChanges(&page)
	_, about34, _ := strings.Cut(page.String(), "## 3.4\n")
	about34, _, _ = strings.Cut(about34, "##")
	NewWithT(t).Expect(about34).To(And(
		ContainSubstring("New in the DataScienceCluster: components.kserve.wva, components.trustyai.mcpGuardrailsMode\n"),
		ContainSubstring("Gains `v1-write-guard`"),
		ContainSubstring("Loses `kueue-label-webhook`"),
		ContainSubstring("Defects that have gone: BUG-1, BUG-2,"),
	))
}
