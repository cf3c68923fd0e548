package testbed

import (
	"context"
	"errors"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
)

var errDied = errors.New("etcd stopped")

func TestCleanUpsRunOnceNewestFirstWhateverFails(t *testing.T) {
	g := NewWithT(t)
	var ran []string
	cleanup := func(name string, err error) func() error {
		return func() error {
			ran = append(ran, name)
			return err
		}
	}
	lifetime := NewLifetime(t.Context())
	lifetime.OnStop(cleanup("first", nil))
	lifetime.AfterStop(cleanup("folder", nil))
	lifetime.OnStop(cleanup("second", errDied))

	g.Expect(lifetime.Stop()).To(MatchError(errDied))
	g.Expect(lifetime.Stop()).To(Succeed())
	g.Expect(ran).To(Equal([]string{"second", "first", "folder"}))
}

func TestAFailedStartIsStoppedAndBlamesTheProcessThatDied(t *testing.T) {
	g := NewWithT(t)
	lifetime := NewLifetime(t.Context())
	stopped := false
	err := lifetime.Begin(t.Context(), func(context.Context) error {
		lifetime.OnStop(func() error {
			stopped = true
			return nil
		})
		lifetime.End(errDied)
		return errors.New("a request failed")
	})
	g.Expect(err).To(MatchError(errDied.Error()))
	g.Expect(stopped).To(BeTrue())
}

func TestTheCallersContextEndsTheStartButNotTheCluster(t *testing.T) {
	g := NewWithT(t)
	ctx, cancel := context.WithCancel(t.Context())
	started := NewLifetime(ctx)
	g.Expect(started.Begin(ctx, func(context.Context) error { return nil })).To(Succeed())

	err := NewLifetime(ctx).Begin(ctx, func(lifetime context.Context) error {
		cancel()
		<-lifetime.Done()
		return lifetime.Err()
	})
	g.Expect(err).To(MatchError(context.Canceled))
	g.Expect(started.Context().Err()).To(Succeed())
}

func TestALostConnectionWaitsForNewsOfTheDeath(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := NewWithT(t)
		lifetime := NewLifetime(t.Context())
		bound, release := lifetime.Bind(t.Context())
		defer release()
		time.AfterFunc(timeToNoticeADeath/2, func() { lifetime.End(errDied) })

		g.Expect(lifetime.CauseOfFailure(errors.New("forbidden"))).To(Succeed())
		g.Expect(lifetime.CauseOfFailure(syscall.ECONNREFUSED)).To(MatchError(errDied))
		<-bound.Done()
		g.Expect(context.Cause(bound)).To(MatchError(errDied))
	})
}
