package steps

import (
	"slices"
	"strings"
	"testing"
)

// Each mistake is followed by its correction.
const correctable = `
the DataScienceCluster has condition Ready True        | the DataScienceCluster has condition "Ready" True
the DataScienceCluster has condition "Ready" "True"    | the DataScienceCluster has condition "Ready" True
the DataScienceCluster has condition "Ready" true      | the DataScienceCluster has condition "Ready" True
the DataScienceCluster has the condition "Ready" True  | the DataScienceCluster has condition "Ready" True
the DataScienceCluster has condtiion 'Ready' False     | the DataScienceCluster has condition "Ready" False
the Ray has condition "Ready" False with reason Slow   | the Ray has condition "Ready" False with reason "Slow"
the Ray should have condition "Ready" with status True | the Ray has condition "Ready" True
the condition "Ready" of the Ray is True               | the Ray has condition "Ready" True
the dsc has condition "Ready" True                     | the DataScienceCluster has condition "Ready" True
the DataScienceCluster is ready                        | the DataScienceCluster has condition "Ready" True
the Ray should not be ready                            | the Ray has condition "Ready" False
the module is ready                                    | the module is Ready
I set ray to Managed                                   | I set "ray" to Managed
I set ray and dashboard to Removed                     | I set "ray" and "dashboard" to Removed
I set “ray” to managed                                 | I set "ray" to Managed
I set "ray to Removed                                  | I set "ray" to Removed
I set the component "ray" to "Removed"                 | I set "ray" to Removed
set "ray" to Removed                                   | I set "ray" to Removed
I enable "ray"                                         | I set "ray" to Managed
I disable kserve                                       | I set "kserve" to Removed
ray is Managed                                         | "ray" is Managed
"ray" should be Removed                                | "ray" is Removed
a ready platform with ray, kserve Managed              | a ready platform with "ray", "kserve" Managed
a platform with "ray" enabled                          | a platform with "ray" Managed
a ready cluster                                        | a ready platform
a redy platform                                        | a ready platform
Given a platform                                       | a platform
the Ray does not exist                                 | the Ray is absent
the Ray is gone                                        | the Ray is absent
the Ray should exist                                   | the Ray exists
the Ray exists.                                        | the Ray exists
the  Ray   exists                                      | the Ray exists
The Ray exists                                         | the Ray exists
Ray exists                                             | the Ray exists
the deployment "a" exists                              | the Deployment "a" exists
the Deployment kuberay-operator in opendatahub exists  | the Deployment "kuberay-operator" in "opendatahub" exists
the Deployment "a" in namespace "b" is present         | the Deployment "a" in "b" exists
the Pod labeled "a=b" is absent                        | the Pod labelled "a=b" is absent
the Ray has status phase: Ready                        | the Ray has status {phase: Ready}
the Ray should have spec:                              | the Ray has spec:
field spec.replicas of the Deployment "a" equals 2     | field "spec.replicas" of the Deployment "a" equals 2
the field "spec.replicas" of the Deployment "a" is 2   | field "spec.replicas" of the Deployment "a" equals 2
field "a" of the Ray contains b                        | field "a" of the Ray includes b
I create a Namespace "team-a"                          | I create the Namespace "team-a"
I create the namespace team-a                          | I create the Namespace "team-a"
I update the Ray with spec {a: b}                      | I patch the Ray with spec {a: b}
I remove the Notebook "lab"                            | I delete the Notebook "lab"
I apply file "a.yaml"                                  | I apply the file "a.yaml"
I apply the manifest dsc.yaml                          | I apply the file "dsc.yaml"
it is rejected                                         | it is refused
the request is denied with code 403                    | it is refused with code 403
it should be accepted                                  | it is admitted
it is refused saying Only one instance                 | it is refused saying "Only one instance"
it is refused with message "no"                        | it is refused saying "no"
it warned "a"                                          | it warns "a"
I start the Notebook "lab" with profile gpu            | I launch the Notebook "lab" with profile "gpu"
the pod of the Notebook "lab" is running on h100       | the pod of the Notebook "lab" runs on "h100"
the pod of the Notebook "lab" is pending               | the pod of the Notebook "lab" is Pending
the nvidia fleet                                       | the "nvidia" fleet
the jobset operator is installed                       | the "jobset" operator is installed
I run preflight for kernel 6.1.0                       | I run preflight for kernel "6.1.0"
I wait 5 seconds                                       | the target settles
I wait for the Ray to be ready                         | the Ray has condition "Ready" True
the Ray has condition Ready=True                       | the Ray has condition "Ready" True
the notebook "lab" is running                          | the pod of the Notebook "lab" runs
I apply "dsc.yaml"                                     | I apply the file "dsc.yaml"
I apply the following manifest:                        | I apply:
there are 3 Pods                                       | exactly 3 of the Pod exist
it is refused with 403                                 | it is refused with code 403
I drain "h100-0"                                       | "h100-0" is drained
the operator restarts                                  | the target restarts
`

// Each mistake is followed by a part of the right step. Too much is missing, or would be lost, for a correction.
const onlyNear = `
the DataScienceCluster has condition "Ready"   | has condition
condition "Ready" is True                      | has condition
a platform with "ray"                          | platform
I set "ray"                                    | I set
the pod of the Notebook "lab" does not run     | runs
it is not refused                              | it is refused
I launch some notebooks with profile "gpu"     | launch
I remember the uid of the Ray                  | I remember
the Ray gets an event "Failed"                 | event
I run preflight                                | I run preflight
`

func eachRow(table string, check func(written, want string)) {
	for row := range strings.Lines(strings.TrimSpace(table)) {
		written, want, _ := strings.Cut(row, " | ")
		check(strings.TrimSpace(written), strings.TrimSpace(want))
	}
}

func TestAnUndefinedStepIsCorrected(t *testing.T) {
	eachRow(correctable, func(written, want string) {
		got := suggest(written)
		if got.corrected != want {
			t.Errorf("%s: got %q, near %s", written, got.corrected, got.step.Phrase)
		}
	})
}

func TestNoCorrectionChangesTheMeaning(t *testing.T) {
	eachRow(onlyNear, func(written, want string) {
		got := suggest(written)
		if got.corrected != "" || !strings.Contains(got.step.Phrase, want) {
			t.Errorf("%s: got %q, near %s", written, got.corrected, got.step.Phrase)
		}
	})
}

// This covers every step, including those that are added later.
func TestEachExampleIsFoundAgainWithoutItsQuotesOrWithASlip(t *testing.T) {
	for _, step := range compiledSteps() {
		beforeYAML, _, _ := strings.Cut(step.Example, " {")
		words := strings.Fields(quotedText.ReplaceAllString(beforeYAML, ""))
		longest := slices.MaxFunc(words, func(a, b string) int { return len(a) - len(b) })
		slipped := strings.Replace(step.Example, longest, longest[:1]+longest[2:], 1)
		for _, written := range []string{strings.ReplaceAll(step.Example, `"`, ""), slipped} {
			got := suggest(written).step
			if got.Phrase != step.Phrase {
				t.Errorf("%s: got %s", written, got.Phrase)
			}
		}
	}
}

func TestMissingQuotesArePointedOut(t *testing.T) {
	_, err := Match(`I set ray to Removed`, nil)
	for _, want := range []string{`double quotes are missing: I set "ray" to Removed`, `for example:  I set "ray" to Removed`} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
