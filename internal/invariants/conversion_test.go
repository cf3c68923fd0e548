package invariants

import (
	"errors"
	"fmt"
	"math/rand"
	"testing"

	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/odhsim/odhsim/internal/mutation"
	"github.com/odhsim/odhsim/internal/schemas"
	"github.com/odhsim/odhsim/internal/testbed/testbedtest"
)

func isV1(obj *object) bool { return obj.GroupVersionKind().Version == "v1" }

// v1Drops is a target that loses a field of what is written through v1.
func v1Drops(path ...string) func(*testbedtest.Server) {
	return admitting(func(obj, _ *object) error {
		if isV1(obj) {
			unstructured.RemoveNestedField(obj.Object, path...)
		}
		return nil
	})
}

func v1CannotBeRead(server *testbedtest.Server) {
	server.Convert = func(obj *object) error {
		if isV1(obj) {
			return apierrors.NewInternalError(errors.New("cannot convert"))
		}
		return nil
	}
}

const (
	creationInV1 = "- {verb: create, version: v1, body: {spec: {note: 1Gi, size: 0, limits: {low: 1, high: 2}}}}\n"
	statusInV1   = "- {verb: patch, version: v1, status: true, body: {status: {phase: Up, parts: [a]}}}\n"
	statusInV2   = "- {verb: patch, version: v2, status: true, body: {status: {phase: Up, parts: [a]}}}\n"
)

// sometimes is a target that has a fault on only one of its writes, counted from 1.
func sometimes(faultyWrite int, path ...string) func(*testbedtest.Server) {
	writes := 0
	return admitting(func(obj, _ *object) error {
		writes++
		if writes == faultyWrite {
			unstructured.RemoveNestedField(obj.Object, path...)
		}
		return nil
	})
}

func TestRoundTrip(t *testing.T) {
	checkExamples(t, RoundTrip,
		example{name: "all is kept", writes: creationInV1 + statusInV1},
		example{name: "a zero is dropped", writes: creationInV1, target: v1Drops("spec", "size")},
		example{name: "the write is refused", writes: specs("{size: 11}"), noVerdict: true},
		example{
			name:      "a field is lost",
			writes:    creationInV1,
			target:    v1Drops("spec", "note"),
			violation: `written and read through v1, spec.note went from "1Gi" to null`,
			field:     "spec.note",
		},
		example{
			name:      "an object is lost",
			writes:    creationInV1,
			target:    v1Drops("spec", "limits"),
			violation: `.* spec.limits.high went from 2 to null, as all of spec.limits did`,
			field:     "spec.limits.high",
		},
		example{
			name:      "the second answer differs",
			writes:    creationInV1,
			target:    sometimes(2, "spec", "note"),
			violation: "the same write through v1 gave .*, and then .*",
		},
		example{
			name:      "a status is lost now and then",
			writes:    creationInV1 + statusInV1,
			target:    sometimes(20, "status", "phase"),
			violation: `.* status.phase went from "Up" to null`,
			field:     "status.phase",
		},
	)
}

func TestTheFateOfEachValueThatIsNotEmptyIsNoted(t *testing.T) {
	respellAndDrop := admitting(func(obj, _ *object) error {
		obj.Object["spec"] = testbedtest.Parse[fields]("{note: 1024Mi, limits: {low: 1}}")
		return nil
	})
	outcome, err := example{writes: creationInV1, target: respellAndDrop}.run(t, RoundTrip)
	g := NewWithT(t)
	g.Expect(err).To(Succeed())
	const route = "v1 to v2 and back"
	g.Expect(outcome.Conversions).To(ConsistOf(
		Conversion{Route: route, Field: "spec.note", Fate: schemas.Respelled},
		Conversion{Route: route, Field: "spec.limits.low", Fate: schemas.Kept},
		Conversion{Route: route, Field: "spec.limits.high", Fate: schemas.Lost},
	))
	g.Expect(outcome.Violations).To(HaveLen(1))
}

func TestVersionsAgree(t *testing.T) {
	checkExamples(t, VersionsAgree,
		example{name: "both admit", writes: specs("{size: 1}")},
		example{name: "both refuse", writes: specs("{size: 11}"), noVerdict: true},
		example{name: "it fits neither", writes: specs("{unknown: 1}"), target: v1CannotBeRead, noVerdict: true},
		example{name: "one refuses", writes: specs("{}"), target: v1CannotBeRead, violation: "v2 admits what v1 refuses: .*cannot convert"},
	)
}

func TestReadsBack(t *testing.T) {
	checkExamples(t, ReadsBack,
		example{name: "readable", writes: specs("{}")},
		example{name: "refused", writes: specs("{size: 11}"), noVerdict: true},
		example{
			name:      "unreadable",
			writes:    specs("{}"),
			target:    v1CannotBeRead,
			violation: "it was admitted, and cannot be read through v1: .*",
		},
	)
}

func TestOlderClients(t *testing.T) {
	checkExamples(t, OlderClients,
		example{name: "all is kept", writes: specs("{note: a}") + statusInV2},
		example{name: "refused", writes: specs("{size: 11}"), noVerdict: true},
		example{name: "unreadable", writes: specs("{note: a}"), target: v1CannotBeRead, noVerdict: true},
		example{
			name:      "a field of the spec is lost",
			writes:    specs("{note: a}"),
			target:    v1Drops("spec", "note"),
			violation: `after a patch through v1 that changed nothing, spec.note went from "a" to null`,
			field:     "spec.note",
		},
		example{
			name:      "a value of the status is lost",
			writes:    specs("{}") + statusInV2,
			target:    v1Drops("status", "phase"),
			violation: "a patch through v1 that changes nothing loses the value of status.phase",
			field:     "status.phase",
		},
		example{
			name:      "a list of the status is lost",
			writes:    specs("{}") + statusInV2,
			target:    v1Drops("status", "parts"),
			violation: "a patch through v1 that changes nothing loses all of status.parts",
			field:     "status.parts",
		},
	)
}

func TestOnlyAFailedConversionIsUnreadable(t *testing.T) {
	g := NewWithT(t)
	cluster, server := testbedtest.New(t.Context())
	server.Admit = testbedtest.Validating(widgets)
	g.Expect(Readable(t.Context(), cluster, widgets, testbedtest.Parse[mutation.Sequence](specs("{size: 11}")))).To(BeTrue())
	v1CannotBeRead(server)
	g.Expect(Readable(t.Context(), cluster, widgets, testbedtest.Parse[mutation.Sequence](specs("{size: 1}")))).To(BeFalse())
}

func TestACauseHasNoneOfTheValuesInItsMessage(t *testing.T) {
	random := rand.New(rand.NewSource(1))
	for range 100 {
		quoted := fmt.Sprint(`a" `, random.Int())
		message := fmt.Sprintf("item %d of %q is '%x' and so is not valid here at all", random.Int(), quoted, random.Int())
		NewWithT(t).Expect(causeIn(message)).To(Equal("item of is and so is not valid here"))
	}
}
