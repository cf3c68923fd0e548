package testbed

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/await"
	"github.com/odhsim/odhsim/internal/openshift"
	"github.com/odhsim/odhsim/internal/release"
)

// Watcher returns a session that can only read and wait, and needs no Close.
func (all *Sessions) Watcher() *Session {
	return &Session{Info: all.Info, all: all, activity: all.Activity}
}

// WaitUntilTakenOver waits until the operator has put its version on the platform's objects, and is steady. That shows that
// one which has only just started is at work. If it falls silent without that, the error is ErrIgnored.
func (s *Session) WaitUntilTakenOver(ctx context.Context) error {
	if s.Target.Kind == Reference && !s.Release.Has(release.Reconciliation) && !s.Release.Has("leftovers") {
		return s.WaitUntilIdle(ctx)
	}
	hasVersion := func(obj *unstructured.Unstructured) error {
		version := api.Text(obj, "status", "release", "version")
		if version != s.PlatformRelease {
			return fmt.Errorf("the %s still shows release %q", obj.GetKind(), version)
		}
		return nil
	}
	var ignored error
	for _, kind := range []string{api.DSCInitialization.Kind, api.DataScienceCluster.Kind} {
		objects, err := await.Query{Kind: api.FirstVersionOf(kind)}.List(ctx, s.Client)
		if err != nil {
			return fmt.Errorf("reading the %s: %w", kind, err)
		}
		for _, obj := range objects.Items {
			_, err = s.waitUnlessSilent(ctx, &obj, hasVersion)
			if err != nil && !errors.Is(err, ErrIgnored) {
				return err
			}
			ignored = errors.Join(ignored, err)
		}
	}
	return errors.Join(ignored, s.WaitUntilSteady(ctx))
}

// WaitUntilSettled is WaitUntilTakenOver for a platform that is about to be upgraded, and that may well be ignored.
func (s *Session) WaitUntilSettled(ctx context.Context) error {
	err := s.WaitUntilTakenOver(ctx)
	if errors.Is(err, ErrIgnored) {
		return s.WaitUntilSteady(ctx)
	}
	return err
}

// Uninstall asks the operator to remove the platform, and waits until it has removed itself too.
func (s *Session) Uninstall(ctx context.Context) error {
	if s.Target.Kind == Reference && !s.Release.Has(release.Reconciliation) {
		return Unavailable("the controllers of release " + s.Release.Name + " are not modelled, so it cannot be uninstalled")
	}
	request := api.Object(api.ConfigMap, s.Target.Flavour.OperatorNamespace, "delete-self-managed-odh")
	request.SetLabels(map[string]string{api.UninstallLabel: "true"})
	err := s.Do(ctx, Request{Verb: Create, Object: request}).Err
	if err != nil {
		return err
	}
	csv := openshift.Installation(s.Target.Flavour, s.PlatformRelease, nil)[0]
	return s.Await(ctx, await.For(csv), await.Gone)
}
