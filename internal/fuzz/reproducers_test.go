package fuzz

import (
	"math/rand"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"github.com/odhsim/odhsim/internal/invariants"
	"github.com/odhsim/odhsim/internal/mutation"
	"github.com/odhsim/odhsim/internal/schemas"
	"github.com/odhsim/odhsim/internal/steps"
	"github.com/odhsim/odhsim/internal/suite"
)

func TestAReproducerOfATwinNamesItsCRD(t *testing.T) {
	g := NewWithT(t)
	c, _ := widgetCampaign(t, Options{})
	f := &finding{suspect: unevaluatedLimits(c, "{}"), path: "spec.items[*]"}
	f.invariant = invariants.TiersAgree
	g.Expect(f.file()).To(Equal("findings/widget-breaks-tiers-agree-at-spec-items.feature"))
	scenarios, err := suite.Parse(f.file(), []byte(f.feature(`my "crds"`)))
	g.Expect(err).To(Succeed())
	steps := scenarios[0].Steps
	g.Expect(steps[0].Text).To(Equal(`a twin of the CRD "widgets.example.test" from "my \"crds\""`))
	g.Expect(steps[1].Text).To(Equal(
		`the invariant "tiers-agree" holds at "spec.limits" for these writes to the Widget.example.test.twin.odhsim.test:`))
}

func TestAnyTextSurvivesAReproducer(t *testing.T) {
	pieces := []string{
		`"""`, "```", `\"\"\"`, "\\`\\`\\`", `"`, "`", `\`, "\n", "  ",
		"\t", "# ", "@tag", "Scenario: ", "$(name)", "$", "é",
	}
	texts := []string{"a\n\"\"\"\nb", "a\n```\nb", `\"\"\"` + "\n```\n" + `"""`, `\"\"\"` + "\\`\\`\\`"}
	random := rand.New(rand.NewSource(1))
	for range 300 {
		var text strings.Builder
		for range 1 + random.Intn(6) {
			text.WriteString(pieces[random.Intn(len(pieces))])
		}
		texts = append(texts, text.String())
	}
	c, _ := widgetCampaign(t, Options{})
	for _, text := range texts {
		g := NewWithT(t)
		f := &finding{suspect: unevaluatedLimits(c, "{}")}
		f.sequence[0].Body = schemas.Fields{"spec": schemas.Fields{"note": text}}
		scenarios, err := suite.Parse(f.file(), []byte(f.feature("")))
		g.Expect(err).To(Succeed(), "%q", text)
		var read mutation.Sequence
		g.Expect(yaml.Unmarshal([]byte(scenarios[0].Steps[0].DocString), &read)).To(Succeed(), "%q", text)
		// The step takes the escapes off variables when it runs.
		g.Expect(read[0].Body).To(HaveKeyWithValue("spec", HaveKeyWithValue("note", steps.Literal(text))), "%q", text)
	}
}
