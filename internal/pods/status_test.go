package pods

import (
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
)

const twoStages = "{initContainers: [{name: first}], containers: [{name: main}], restartPolicy: "

func TestTheStatusFollowsTheContainers(t *testing.T) {
	g := NewWithT(t)
	p := podWith(t, twoStages+"Always}")
	first := p.containers[0]
	main := p.containers[1]
	status := func() corev1.PodStatus { return p.status(corev1.PodStatus{}) }
	conditions := func() (values []corev1.ConditionStatus) {
		for _, c := range status().Conditions {
			values = append(values, c.Status)
		}
		return values
	}

	first.begin(nil, &outputLog{})
	g.Expect(status().ContainerStatuses[0].State.Waiting.Reason).To(Equal("PodInitializing"))
	g.Expect(status().Phase).To(Equal(corev1.PodPending))
	g.Expect(isOnItsWay(status())).To(BeTrue())

	first.end(0, nil)
	main.begin(nil, &outputLog{})
	g.Expect(status().Phase).To(Equal(corev1.PodRunning))
	g.Expect(conditions()).To(HaveExactElements(corev1.ConditionTrue, corev1.ConditionFalse, corev1.ConditionFalse))
	main.change(func(s *containerState) { s.Ready = true })
	g.Expect(conditions()).To(HaveEach(corev1.ConditionTrue))
	g.Expect(isOnItsWay(status())).To(BeFalse())

	main.end(2, nil)
	main.wait(backingOff, "back-off")
	g.Expect(status().Phase).To(Equal(corev1.PodRunning))
	g.Expect(status().ContainerStatuses[0].LastTerminationState.Terminated.ExitCode).To(BeEquivalentTo(2))
	g.Expect(isOnItsWay(status())).To(BeFalse(), "a pod that crashes must not keep the waits waiting")

	main.begin(nil, &outputLog{})
	main.end(0, nil)
	close(p.ended)
	g.Expect(status().ContainerStatuses[0].RestartCount).To(BeEquivalentTo(1))
	g.Expect(status().Phase).To(Equal(corev1.PodSucceeded))
}

func TestRestartPolicies(t *testing.T) {
	// The init container after success and after failure, and then the main one.
	for policy, want := range map[string][]bool{
		"Always":    {false, true, true, true},
		"OnFailure": {false, true, false, true},
		"Never":     {false, false, false, false},
	} {
		var got []bool
		for _, c := range podWith(t, twoStages+policy+"}").containers {
			got = append(got, c.restarts(0), c.restarts(1))
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s restarts %v, want %v", policy, got, want)
		}
	}
}

func TestBackOffDoublesUpToFiveMinutes(t *testing.T) {
	var pause time.Duration
	for _, seconds := range []time.Duration{10, 20, 40, 80, 160, 300, 300} {
		pause = nextBackOff(pause)
		NewWithT(t).Expect(pause).To(Equal(seconds * time.Second))
	}
}

func TestAProbeDecidesOnlyAtItsThreshold(t *testing.T) {
	probe := &corev1.Probe{SuccessThreshold: 2, FailureThreshold: 3}
	var results streak
	var decided []int
	for i, passed := range []bool{true, false, false, true, true, true, false, false, false} {
		if results.decides(passed, probe) {
			decided = append(decided, i)
		}
	}
	NewWithT(t).Expect(decided).To(Equal([]int{4, 8}))
}
