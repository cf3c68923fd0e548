package invariants

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/catalog"
	"github.com/odhsim/odhsim/internal/mutation"
	"github.com/odhsim/odhsim/internal/testbed"
	"github.com/odhsim/odhsim/internal/testbed/simulated"
)

// CanUpgradeTo reports whether a cluster's platform can be reached by an upgrade from a release that the reference plays.
func CanUpgradeTo(cluster *simulated.Cluster) bool {
	platform, err := cluster.FirstPlatform()
	return err == nil && platform.Previous() != nil
}

// upgradesLikeFresh takes the first write of a sequence for the user's intent.
func upgradesLikeFresh(ctx context.Context, t *trial, sequence mutation.Sequence) error {
	if t.kind.Stored.GVK.Kind != api.DataScienceCluster.Kind || !CanUpgradeTo(t.cluster) {
		return testbed.Unavailable("it needs a DataScienceCluster, and a target that an earlier release can be upgraded to")
	}
	// What the target has no place for, such as CodeFlare, is no intent that a fresh install could have.
	intent, _ := t.kind.Stored.Prune(sequence[0].Body)
	return t.compareWithDirect(ctx, "after an upgrade", func(t *trial) (bool, error) {
		target, err := t.cluster.FirstPlatform()
		if err != nil {
			return false, err
		}
		before, err := t.createOn(ctx, simulated.Platform{Release: target.Previous()}, intent)
		if before == nil {
			return false, err
		}
		err = t.cluster.Upgrade(ctx, target)
		if err == nil {
			err = t.WaitUntilTakenOver(ctx)
		}
		if errors.As(err, new(*catalog.Refusal)) || errors.Is(err, testbed.ErrIgnored) {
			t.noteViolation("not upgraded", "", "%v", err)
			return false, nil
		}
		if err != nil {
			return false, err
		}
		return t.keepsSettings(ctx, before)
	})
}

// keepsSettings holds the upgraded object to what it was. It then writes it once, as a user's next edit would, since only a
// write gives it the new release's defaults.
func (t *trial) keepsSettings(ctx context.Context, before *unstructured.Unstructured) (bool, error) {
	after := t.Read(ctx, before)
	if after.Err != nil {
		return false, fmt.Errorf("reading the upgraded object: %w", after.Err)
	}
	settings, _ := t.kind.Stored.Prune(content(before))
	if !api.Contains(content(after.Object), settings) {
		t.noteViolation("settings", "spec", "an upgrade turns %s into %s", api.JSON(settings), api.JSON(content(after.Object)))
		return false, nil
	}
	label := fields{"metadata": fields{"name": before.GetName(), "labels": fields{"odhsim.io/touched": "true"}}}
	response, err := t.send(ctx, mutation.Write{Verb: testbed.Patch, Version: t.kind.Stored.GVK.Version, Body: label}, store)
	return response.Object != nil, err
}

// createOn installs another release, and sets its platform up. Fields that this release lacks are dropped.
// It returns the stored object, or nil if the release refuses it.
func (t *trial) createOn(ctx context.Context, platform simulated.Platform, intent fields) (*unstructured.Unstructured, error) {
	err := t.cluster.Reinstall(ctx, platform)
	if err != nil {
		return nil, err
	}
	dsci := api.Singleton(t.Release.Stored(api.DSCInitialization.GroupKind()), fields{})
	err = t.Do(ctx, testbed.Request{Verb: testbed.Create, Object: dsci}).Err
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNoPlatform, err)
	}
	dsc := t.object(t.kind.Stored.GVK.Version, intent)
	dsc.SetGroupVersionKind(t.Release.Stored(api.DataScienceCluster.GroupKind()))
	response := t.Do(ctx, testbed.Request{Verb: testbed.Create, Object: dsc, Lenient: true})
	if response.Refused() {
		return nil, nil
	}
	if response.Err != nil {
		return nil, response.Err
	}
	err = t.WaitUntilSettled(ctx)
	if err != nil {
		return nil, err
	}
	return response.Object, nil
}
