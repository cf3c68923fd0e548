package invariants

import (
	"testing"

	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

func TestRulesEvaluate(t *testing.T) {
	checkExamples(t, RulesEvaluate,
		example{name: "a rule accepts", writes: specs("{limits: {low: 1, high: 2}}")},
		example{name: "a rule refuses", writes: specs("{limits: {low: 2, high: 1}}")},
		example{
			name:      "a rule lacks a field",
			writes:    specs("{limits: {low: 1}}"),
			violation: "a rule cannot be evaluated: .*no such key: high.*",
			field:     "spec.limits",
		},
	)
}

func TestImmutableFields(t *testing.T) {
	checkExamples(t, ImmutableFields,
		example{name: "the same value comes back", writes: specs("{colour: red}", "{}", "{colour: red}")},
		example{name: "the change is refused", writes: specs("{colour: red}", "{colour: blue}"), noVerdict: true},
		example{
			name:      "another value comes back",
			writes:    specs("{colour: red}", "{}", "{colour: blue}"),
			violation: `the rule "the colour is fixed" is got round: the field went from "red" to "blue", by way of being absent`,
			field:     "spec.colour",
		},
	)
}

func TestTiersAgree(t *testing.T) {
	const disagreement = "in process: .*; the server: .*"
	withStatus := specs("{}") + "- {verb: update, version: v2, status: true, body: {spec: {}, status: {phase: Up}}}"
	checkExamples(t, TiersAgree,
		example{name: "both admit", writes: withStatus},
		example{name: "both refuse an update", writes: specs("{colour: red}", "{colour: blue, size: 11}")},
		example{name: "only the server admits", writes: specs("{size: 11}"), target: admitting(nil), violation: disagreement},
		example{
			name:      "they refuse for different causes",
			writes:    specs("{size: 11}"),
			target:    refusingWith(apierrors.NewBadRequest("no")),
			violation: disagreement,
		},
	)
}

func TestATwinHasTheSameSchemasInAnotherGroup(t *testing.T) {
	g := NewWithT(t)
	twin := Twin(widgets.CRD)
	g.Expect(twin.Name).To(Equal("widgets.example.test.twin.odhsim.test"))
	g.Expect(twin.Spec.Versions).To(Equal(widgets.CRD.Spec.Versions))
	g.Expect(twin.Spec.Names.ShortNames).To(BeEmpty())
	g.Expect(Twin(twin)).To(Equal(twin))
}
