package steps

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/defects"
)

const runningPod = `
metadata: {uid: u1, generation: 2, labels: {app: a}}
spec: {nodeName: gpu-10, priority: 5, containers: [{name: main}, {name: side}]}
status:
  conditions:
  - {type: Ready, status: "True", reason: Up, message: all is well}
  - {type: Stale, status: "True", observedGeneration: 1}
`

func TestExpectations(t *testing.T) {
	// The complaint is empty for a step that passes.
	complaints := map[string]string{
		`the Pod "p" exists`:                                                       "",
		`the Pod "q" exists`:                                                       "it does not exist",
		`the Pod "p" in "other" is absent`:                                         "",
		`the Pod labelled "app=a" is absent`:                                       "still exists",
		`the Pod labelled "app=b" is absent`:                                       "",
		`the Pod labelled "app in" is absent`:                                      "reading the label selector",
		`the Pod "No Name" is absent`:                                              "no Pod can be named",
		`the response is absent`:                                                   "needs an object in the cluster",
		`the response exists`:                                                      "no request has been made",
		`the v1 Pod "p" has spec {priority: 5, overhead: null}`:                    "",
		`the Pod "p" has {spec: {priority: 6}}`:                                    "it is not as expected",
		`the Pod labelled "app=b" has {}`:                                          "it does not exist",
		`the Pod "p" has condition "Ready" True with reason "Up" saying "well"`:    "",
		`the Pod "p" has condition "Ready" False`:                                  "condition Ready is not",
		`the Pod "p" has condition "Ready" True with reason "Down"`:                "condition Ready is not",
		`the Pod "p" has condition "Ready" True saying "ill"`:                      "condition Ready is not",
		`the Pod "p" has condition "Stale" True`:                                   "is for generation 1",
		`field "spec.priority" of the Pod equals 5`:                                "",
		`field "spec.priority" of the Pod equals "5"`:                              "",
		`field "spec.priority" of the Pod equals 6`:                                "spec.priority is not",
		`field "spec.none" of the Pod equals null`:                                 "",
		`field "spec.none" of the Pod equals "null"`:                               "spec.none is not",
		`field "spec.priority" of the Pod differs from 6`:                          "",
		`field "spec.priority" of the Pod differs from 5`:                          "spec.priority is not",
		`field "spec.none" of the Pod differs from 6`:                              "spec.none is not",
		`field "spec.containers" of the Pod includes {name: side}`:                 "",
		`field "spec.containers" of the Pod includes side`:                         "spec.containers is not",
		`field "spec.nodeName" of the Pod includes gpu`:                            "",
		`field "spec.none" of the Pod includes ul`:                                 "spec.none is not",
		`field "spec.nodeName" of the Pod matches ^gpu-\d+$`:                       "",
		`field "spec.none" of the Pod matches .*`:                                  "spec.none is not",
		`field "spec.nodeName" of the Pod matches (`:                               "missing closing )",
		`the "name" values of field "spec.containers" of the Pod are [main, side]`: "",
		`the "name" values of field "spec.containers" of the Pod are [side, main]`: "spec.containers is not",
		`exactly 1 of the Pod exists`:                                              "",
		`exactly 0 of the Pod have {spec: {priority: 6}}`:                          "",
		`exactly 2 of the Pod exist`:                                               "their number is not",
		`the Pod "p" gets a Warning event "Evicted" saying "memory"`:               "",
		`the Pod "p" gets a Warning event "Evicted" saying "disk"`:                 "none is a Warning",
		`the Pod "p" gets a Normal event "Evicted"`:                                "none is a Normal",
		`I remember field "spec.none" of the Pod as "x"`:                           "it has no spec.none",
	}
	inScenario(t, func(s scenario) {
		s.put(api.Pod, "test", "p", runningPod)
		s.put(api.Kind("v1", "Event"), "test", "e", `{type: Warning, reason: Evicted, message: low memory, involvedObject: {uid: u1}}`)
		s.timeout = 50 * time.Millisecond
		for step, complaint := range complaints {
			if complaint == "" {
				s.passes(step)
			} else {
				s.fails(step, complaint)
			}
		}
		s.passes(`I remember field "spec.priority" of the Pod as "x"`, `field "spec.priority" of the Pod equals $(x)`)
	})
}

func TestTimingDecidesWhatALaterChangeMeans(t *testing.T) {
	for step, passes := range map[string]bool{
		`the Pod "p" exists`:            true,
		`the Pod "p" already exists`:    false,
		`the Pod "p" still exists`:      false,
		`the Pod "p" is already absent`: true,
		`the Pod "p" is still absent`:   false,
		`the Pod "q" is still absent`:   true,
	} {
		inScenario(t, func(s scenario) {
			later := time.AfterFunc(50*time.Millisecond, func() { s.put(api.Pod, "test", "p", "{}") })
			defer later.Stop()
			s.Expect(s.run(step) == nil).To(Equal(passes), step)
		})
	}
}

func TestRecordedValuesLeaveOutRepeatsAndAbsence(t *testing.T) {
	inScenario(t, func(s scenario) {
		s.fails(`the recorded values begin with [a]`, "a field that is being recorded")
		s.passes(`I record field "data.k" of the ConfigMap "c"`)
		for _, content := range []string{"{}", "data: {k: a}", "data: {k: a, other: x}", "{}", "data: {k: b}"} {
			s.put(api.ConfigMap, "test", "c", content)
			s.passes(`the target settles`)
		}
		s.passes(`the recorded values begin with [a]`, `the recorded values begin with [a, b]`)
		s.fails(`the recorded values begin with [b]`, "the order of values")

		s.passes(`I allow 3 seconds for each expectation`)
		started := time.Now()
		s.fails(`the recorded values begin with [a, b, c]`, "the order of values")
		s.Expect(time.Since(started)).To(Equal(3*time.Second), "on the test's own clock")
	})
}

func TestPreflightVerdicts(t *testing.T) {
	inScenario(t, func(s scenario) {
		s.put(api.PreflightValidation, "", "preflight", `status: {modules: [
			{namespace: test, name: good, verificationStatus: "True", verificationStage: Done, statusReason: found},
			{namespace: test, name: busy, verificationStatus: "False", verificationStage: Image},
			{namespace: other, name: far, verificationStatus: "True", verificationStage: Done}]}`)
		s.passes(`preflight verifies "good" saying "found"`, `preflight still does not verify "busy"`)
		s.fails(`preflight verifies "good" saying "built"`, "the entry of good")
		s.fails(`preflight does not verify "busy"`, "the entry of busy")
		failure := s.run(`preflight verifies "good" and "far"`)
		s.Expect(seenIn(failure, "K")).To(Equal([]defects.Fact{{Kind: "K", Field: "status.modules[far]", Value: "null"}}))
	})
}
