package steps

import (
	"errors"
	"testing"

	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/defects"
	"github.com/odhsim/odhsim/internal/testbed/testbedtest"
)

func (s scenario) refuseWith(refusal error) {
	s.server.Admit = func(_, _ *unstructured.Unstructured) error { return refusal }
}

var forbidden = apierrors.NewForbidden(schema.GroupResource{}, "c", errors.New("only one is allowed"))

func TestEachVerbHasItsEffect(t *testing.T) {
	inScenario(t, func(s scenario) {
		s.passes(
			`I dry-run create the ConfigMap "c" with {data: {a: "0"}}`,
			`the response has {data: {a: "0"}}`,
			`the ConfigMap "c" is already absent`,
			`I create the ConfigMap "c" with {data: {a: "1"}}`,
			`I patch the ConfigMap "c" with {data: {b: "2"}}`,
			`field "data" of the ConfigMap "c" equals {a: "1", b: "2"}`,
			`I replace the ConfigMap "c" with {data: {c: "3"}}`,
			`I apply {apiVersion: v1, kind: ConfigMap, metadata: {name: d}}`,
			`I read the ConfigMap "c"`,
			`field "data" of the response equals {c: "3"}`,
			`exactly 2 of the ConfigMap exist`,
			`I delete the ConfigMap`,
			`the ConfigMap is already absent`,
			`I try to delete the ConfigMap "c"`,
			`it is refused with code 404`,
		)
		s.fails(`I delete the ConfigMap "c"`, "it does not exist")
		s.fails(`I apply {kind: ConfigMap}`, "needs an apiVersion and a kind")
	})
}

func TestARefusalMustBeJudged(t *testing.T) {
	inScenario(t, func(s scenario) {
		s.fails(`it is refused`, "no request has been made")
		s.refuseWith(forbidden)
		s.fails(`I create the ConfigMap "c"`, "only one")
		s.passes(`I try to create the ConfigMap "c"`)
		s.Expect(s.Finish()).To(MatchError(ContainSubstring("no step judged this refusal")))
		s.fails(`I try to create the ConfigMap "d"`, "no step judged this refusal")
		s.passes(`it is refused with code 403 saying "only one" without saying "two"`)
		s.Expect(s.Finish()).To(Succeed())
		s.fails(`it is admitted`, "it was refused")
		s.fails(`it is refused with code 422`, "the refusal is not as expected")
		s.fails(`it is refused saying "two"`, "the refusal is not as expected")
		s.fails(`it is refused without saying "one"`, `the refusal says "one"`)
	})
}

func TestAServerThatFailsHasNotRefused(t *testing.T) {
	inScenario(t, func(s scenario) {
		s.refuseWith(errors.New("connection lost"))
		s.fails(`I try to create the ConfigMap "c"`, "connection lost")
		s.fails(`it is admitted`, "connection lost")
		s.refuseWith(apierrors.NewInternalError(errors.New("failed calling webhook")))
		s.passes(`I try to create the ConfigMap "c"`, `it is refused with code 500`)
		s.fails(`it is refused`, "a webhook did not answer")
	})
}

func TestWarnings(t *testing.T) {
	inScenario(t, func(s scenario) {
		s.passes(`I create the ConfigMap "c"`, `it is admitted`, `it gives no warning`)
		s.fails(`it is refused`, "it was admitted")
		s.response.Warnings = []string{"v1 is deprecated"}
		s.passes(`it warns "deprecated"`)
		s.fails(`it warns "removed"`, "the list of warnings")
		s.fails(`it gives no warning`, "the list of warnings")
	})
}

func TestReplaceIsSentAgainAfterAConflict(t *testing.T) {
	inScenario(t, func(s scenario) {
		s.passes(`I create the ConfigMap "c"`)
		s.server.Admit = func(_, _ *unstructured.Unstructured) error {
			s.server.Admit = nil
			return apierrors.NewConflict(schema.GroupResource{}, "c", errors.New("changed"))
		}
		s.passes(`I try to replace the ConfigMap "c" with {data: {a: b}}`, `it is admitted`, `the ConfigMap "c" has {data: {a: b}}`)
	})
}

func TestAnOlderClientMayOnlyBeForbidden(t *testing.T) {
	inScenario(t, func(s scenario) {
		s.passes(`I create the DataScienceCluster`, `a v1 client labels the DataScienceCluster`)
		s.Expect(s.lastWritten).To(ContainElement(And(HaveField("Version", "v1"), HaveField("Value", "patch"))))
		s.refuseWith(forbidden)
		s.passes(`a v1 client rewrites the DataScienceCluster`)
		s.Expect(s.Finish()).To(Succeed())
		s.refuseWith(apierrors.NewBadRequest("cannot convert"))
		s.fails(`a v1 client rewrites the DataScienceCluster`, "cannot convert")
	})
}

func TestAPlatformGetsAnInitializationAndItsComponents(t *testing.T) {
	inScenario(t, func(s scenario) {
		s.put(api.GatewayConfig, "", "gateway", "status: {domain: example.test}")
		s.server.Admit = func(obj, _ *unstructured.Unstructured) error {
			obj.Object["status"] = testbedtest.Parse[fields](`{phase: Ready, conditions: [{type: ProvisioningSucceeded, status: "True"}]}`)
			return nil
		}
		s.fails(`a ready platform`, "condition Ready is not")
		s.passes(
			`the DSCInitialization already exists`,
			`I delete the DataScienceCluster`,
			`a platform with "ray" and "dashboard" Managed with components {kueue: {managementState: Unmanaged}}`,
			`I set "ray" to Removed`,
			`"ray" is Removed`,
			`"dashboard" is still Managed`,
			`"kueue" is already Unmanaged`,
		)
		s.fails(`"dashboard" and "ray" are Managed`, "not as expected")
	})
}

func TestOnlyASymptomAfterItsWriteIsExplained(t *testing.T) {
	inScenario(t, func(s scenario) {
		s.Excuses = []defects.ID{defects.KueueManagedAdmitted}
		s.passes(`I dry-run create the DataScienceCluster with spec {components: {ray: {managementState: Managed}}}`)
		s.Expect(s.Explain(s.run(`it is refused`))).To(BeEmpty())
		s.passes(`I dry-run create the DataScienceCluster with spec {components: {kueue: {managementState: Managed}}}`)
		s.Expect(s.Explain(s.run(`it is refused`))).To(Equal(s.Excuses))
	})
}

func TestModulesAndPreflightAreFilledIn(t *testing.T) {
	inScenario(t, func(s scenario) {
		s.passes(
			`the Modules "a" and "b" with {kernelMappings: [{literal: k}]}`,
			`exactly 2 of the Module have {spec: {moduleLoader: {container: {modprobe: {moduleName: amdgpu}}}}}`,
			`field "spec.moduleLoader.container.kernelMappings" of the Module equals [{literal: k, containerImage: ""}]`,
			`I run preflight for kernel "k" and push what it builds`,
			`the response has spec {kernelVersion: k, pushBuiltImage: true}`,
		)
	})
}

func TestProfilesAndWorkloads(t *testing.T) {
	inScenario(t, func(s scenario) {
		annotation := `field "metadata.annotations[` + api.ProfileAnnotation + `]" of the Notebook "lab" equals `
		s.passes(
			`a hardware profile "gpu" of "cpu=2..4" and "memory=1Gi" with scheduling {type: Node}`,
			`the response has spec {scheduling: {type: Node}}`,
			`the "defaultCount" values of field "spec.identifiers" of the response are [2, 1Gi]`,
			`the "maxCount" values of field "spec.identifiers" of the response are [4, null]`,
			`I launch the Notebook "lab" with profile "gpu" and pod {nodeSelector: {zone: a}}`,
			`the response has spec {template: {spec: {nodeSelector: {zone: a}}}}`,
			annotation+`gpu`,
			`I give the Notebook "lab" the profile "small"`,
			annotation+`small`,
			`I give the Notebook "lab" no profile`,
			annotation+`null`,
			`I launch 2 notebooks with profile "gpu"`,
			`the Notebook "notebook-2" exists`,
			`exactly 3 of the Notebook exist`,
			`the pod of the Notebook "lab" is valid`,
		)
		s.fails(`I launch the Pod "p"`, "a Pod takes no hardware profile")
		s.fails(`the pod of the Notebook "lab" is invalid`, "its pod is valid")
		s.refuseWith(apierrors.NewBadRequest("bad limit"))
		s.passes(`the pod of the Notebook "lab" is invalid saying "limit"`)
		s.fails(`the pod of the Notebook "lab" is invalid saying "request"`, "the refusal is not")
		s.fails(`the pod of the Notebook "lab" is valid`, "bad limit")
		s.refuseWith(forbidden)
		s.fails(`the pod of the Notebook "lab" is invalid`, "did not say whether")
	})
}
