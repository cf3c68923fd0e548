package testbed

import (
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"

	"github.com/odhsim/odhsim/internal/api"
)

// These tests run on synctest's clock, so that the times in them are exact, and take none.

// requestsUntil has the target make requests, more often than it would take to count as idle, for a time.
func (b *backEnd) requestsUntil(end time.Duration) (stop func()) {
	var timers []*time.Timer
	for at := end; at > 0; at -= settle / 2 {
		timers = append(timers, time.AfterFunc(at, b.NoteWork))
	}
	return func() {
		for _, timer := range timers {
			timer.Stop()
		}
	}
}

func TestSilenceCountsFromTheLastRequest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBackEnd(t)
		began := time.Now()
		b.requestsUntil(10 * time.Second)
		NewWithT(t).Expect(b.session.WaitForSilence(t.Context(), GivingUp)).To(Succeed())
		NewWithT(t).Expect(time.Since(began)).To(Equal(10*time.Second + 3*settle))
	})
}

func TestEmptyQueuesEndASilenceEarly(t *testing.T) {
	const never = time.Hour
	for name, row := range map[string]struct {
		kind                  Kind
		silence               Silence
		outOfWorkAfter, takes time.Duration
	}{
		"at once, but not before it can have heard": {Process, Done, 0, settle / 8},
		"later":                     {Process, GivingUp, settle, settle},
		"never":                     {Process, Done, never, settle},
		"one that has just started": {Process, SlowStart, 0, 5 * settle},
		"the reference":             {Reference, Done, 0, settle},
	} {
		synctest.Test(t, func(t *testing.T) {
			b := newBackEnd(t)
			began := time.Now()
			b.Target.Kind = row.kind
			b.outOfWorkAt = began.Add(row.outOfWorkAfter)
			NewWithT(t).Expect(b.session.WaitForSilence(t.Context(), row.silence)).To(Succeed())
			NewWithT(t).Expect(time.Since(began)).To(Equal(row.takes), name)
		})
	}
}

func TestATargetWithEmptyQueuesIsIdleOnceItHasStoppedComputingAndAsking(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBackEnd(t)
		began := time.Now()
		b.Target.Kind = Process
		b.outOfWorkAt = began
		b.computesUntil = began
		// This comes while its processor time is being watched.
		const lastRequest = settle/8 + busyWindow/2
		time.AfterFunc(lastRequest, b.NoteWork)
		NewWithT(t).Expect(b.session.WaitUntilIdle(t.Context())).To(Succeed())
		NewWithT(t).Expect(time.Since(began)).To(Equal(2 * (settle/8 + busyWindow)))
	})
}

func TestATargetThatComputesInSilenceIsNotIdle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBackEnd(t)
		b.computesUntil = time.Now().Add(20 * time.Second)
		NewWithT(t).Expect(b.session.WaitUntilIdle(t.Context())).To(Succeed())
		NewWithT(t).Expect(time.Now()).To(BeTemporally(">", b.computesUntil))
	})
}

func TestAHotLoopIsNeverIdle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBackEnd(t)
		defer b.requestsUntil(2 * timeout)()
		NewWithT(t).Expect(b.session.WaitUntilIdle(t.Context())).To(MatchError(ErrNeverIdle))
	})
}

func TestAnIdleTargetIsNotSteadyUntilItsPodsAreReady(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := NewWithT(t)
		operand := api.Object(api.Deployment, "work", "ray")
		operand.SetLabels(map[string]string{api.PartOfLabel: "ray"})
		operand.Object["spec"] = map[string]any{"replicas": int64(2)}
		b := newBackEnd(t, operand)
		began := time.Now()
		time.AfterFunc(30*time.Second, func() {
			operand.Object["status"] = map[string]any{"readyReplicas": int64(2)}
			g.Expect(b.Client.Status().Update(t.Context(), operand)).To(Succeed())
		})
		g.Expect(b.session.WaitUntilSteady(t.Context())).To(Succeed())
		g.Expect(time.Since(began)).To(BeNumerically(">=", 30*time.Second+settle))
	})
}

func TestOnlyConditionsForTheLatestChangeCountAsReconciled(t *testing.T) {
	ready := func(generation int64) map[string]any {
		condition := map[string]any{"type": "Ready", "status": "True", "observedGeneration": generation}
		return map[string]any{"observedGeneration": generation, "conditions": []any{condition}}
	}
	for name, row := range map[string]struct {
		status map[string]any
		want   OmegaMatcher
	}{
		"no conditions": {map[string]any{}, MatchError(ErrIgnored)},
		"stale":         {ready(1), MatchError(ErrIgnored)},
		"current":       {ready(2), Succeed()},
	} {
		synctest.Test(t, func(t *testing.T) {
			obj := api.Object(api.DataScienceCluster, "", "platform")
			obj.SetGeneration(2)
			obj.Object["status"] = row.status
			live, err := newBackEnd(t, obj).session.WaitUntilReconciled(t.Context(), obj)
			NewWithT(t).Expect(err).To(row.want, name)
			NewWithT(t).Expect(live).To(HaveField("GetName()", "platform"), name)
		})
	}
}
