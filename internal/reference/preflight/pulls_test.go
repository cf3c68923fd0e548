package preflight

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/api/kmm/v1beta2"
	"github.com/odhsim/odhsim/internal/defects"
	"github.com/odhsim/odhsim/internal/reference/engine/enginetest"
)

// A pullFixture is a fixture whose validation is reconciled by pulling.
type pullFixture struct {
	fixture
	puller *puller
}

func newPullFixture(t *testing.T, stages string, on ...defects.ID) pullFixture {
	t.Helper()
	f := unbuilt(t, stages)
	f.pulls = true
	f.defects.Set(on)
	return pullFixture{fixture: f, puller: newPuller(f.reconciler)}
}

// expectVerdicts runs a pass, and compares the status of each entry.
func (f pullFixture) expectVerdicts(want ...metav1.ConditionStatus) {
	f.t.Helper()
	enginetest.Must(f.t, f.puller.reconcile(f.t.Context(), client.ObjectKey{Name: "check"}))
	var got []metav1.ConditionStatus
	for _, entry := range f.validation().Status.Modules {
		got = append(got, entry.VerificationStatus)
	}
	if api.JSON(got) != api.JSON(want) {
		f.t.Fatalf("got %v, want %v", got, want)
	}
}

var (
	podSucceeded = corev1.PodStatus{Phase: corev1.PodSucceeded}
	podFailed    = corev1.PodStatus{Phase: corev1.PodFailed}
	podNotPulled = corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{
		{State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ErrImagePull"}}},
	}}
)

// report gives a status to the only pod that there is, whose name must hold a word.
func (f pullFixture) report(word string, status corev1.PodStatus) {
	f.t.Helper()
	var pods corev1.PodList
	enginetest.Must(f.t, f.List(f.t.Context(), &pods))
	if len(pods.Items) != 1 || !strings.Contains(pods.Items[0].Name, word) {
		f.t.Fatalf("want one %s pod, got %s", word, api.JSON(pods.Items))
	}
	pods.Items[0].Status = status
	enginetest.Must(f.t, f.Status().Update(f.t.Context(), &pods.Items[0]))
}

func TestAFailedPullLeadsToTheBuildAndTheSigning(t *testing.T) {
	for verdict, signed := range map[metav1.ConditionStatus]corev1.PodStatus{v1beta2.Success: podSucceeded, v1beta2.Failure: podFailed} {
		f := newPullFixture(t, building+", "+signing)
		f.expectVerdicts(v1beta2.InProgress)
		f.report("pull", podNotPulled)
		f.expectVerdicts(v1beta2.InProgress)
		f.report("build", podSucceeded)
		f.expectVerdicts(v1beta2.InProgress)
		f.report("sign", signed)
		f.expectVerdicts(verdict)
	}
}

func TestAMissingImageFailsUnlessTheDefectIsOn(t *testing.T) {
	for defect, verdict := range map[defects.ID]metav1.ConditionStatus{"": v1beta2.Failure, defects.MissingImageWaits: v1beta2.InProgress} {
		f := newPullFixture(t, "", defect)
		f.expectVerdicts(v1beta2.InProgress)
		f.report("pull", podNotPulled)
		f.expectVerdicts(verdict)
	}
}

func TestADeletedModuleLosesItsEntryUnlessTheDefectIsOn(t *testing.T) {
	for defect, left := range map[defects.ID][]metav1.ConditionStatus{"": nil, defects.DeletedModuleKeepsEntry: {v1beta2.InProgress}} {
		f := newPullFixture(t, "", defect)
		f.expectVerdicts(v1beta2.InProgress)
		enginetest.Must(t, f.Delete(t.Context(), api.Object(api.Module, "ns", "gpu")))
		f.expectVerdicts(left...)
	}
}

func TestAnInTreeModuleIsPassedOverUnlessTheDefectIsOn(t *testing.T) {
	for defect, entries := range map[defects.ID][]metav1.ConditionStatus{"": {v1beta2.InProgress}, defects.OneModuleStopsPreflight: nil} {
		f := newPullFixture(t, "", defect)
		enginetest.Must(t, f.Create(t.Context(), enginetest.Object(api.Module, "ns", "in-tree", "spec: {selector: {}}")))
		f.expectVerdicts(entries...)
	}
}
