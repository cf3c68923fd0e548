package launch

import (
	"context"
	"errors"

	"github.com/odhsim/odhsim/internal/controlplane"
	"github.com/odhsim/odhsim/internal/fleet"
	"github.com/odhsim/odhsim/internal/release"
	"github.com/odhsim/odhsim/internal/running"
	"github.com/odhsim/odhsim/internal/target"
	"github.com/odhsim/odhsim/internal/testbed"
	"github.com/odhsim/odhsim/internal/testbed/existing"

	"github.com/odhsim/odhsim/internal/api"
)

// joinRunning connects to a cluster that odhsim up is running, which says itself what the options would say of another.
func joinRunning(ctx context.Context, o Options) (testbed.Cluster, error) {
	chosen := o.Target + o.Kubeconfig + o.Context + o.Release + o.KMM + o.Flavour + o.OpenShift + o.Assets
	otherFleet := o.Fleet != "" && o.Fleet != fleet.DefaultPreset
	otherDefects := o.Defects != "" && o.Defects != "known"
	if chosen != "" || otherFleet || otherDefects || len(o.Prerequisites) > 0 {
		return nil, errors.New("a running cluster has its own kubeconfig, target, release, nodes and operators, so none can be chosen")
	}
	cluster, description, err := running.FindReady(ctx, o.Cluster)
	if err != nil {
		return nil, err
	}
	flavour, err := api.FlavourNamed(description.Flavour)
	if err != nil {
		return nil, err
	}
	kmm, err := release.KMMNamed(description.KMM)
	if err != nil {
		return nil, err
	}
	described := testbed.Target{
		Kind:    testbed.Existing,
		Name:    cluster.Name,
		Release: description.Release,
		Flavour: flavour,
		Defects: description.Defects,
		Timeout: description.Timeout,
		// The operators' requests cannot be seen from here.
		Settle: testbed.ForeignSettle,
	}
	if o.Timeout > 0 {
		described.Timeout = o.Timeout
	}
	return existing.Connect(ctx, existing.Options{
		Named:          target.Cluster{Kubeconfig: description.AdminKubeconfig, Context: controlplane.ContextName},
		Target:         described,
		Release:        releaseOf(description.Release).In(flavour.Name).WithKMM(kmm),
		AllowWrites:    true,
		BesidePlatform: true,
		Warn:           o.warn(),
	})
}

// releaseOf returns the release that the reference plays at a version, or that a target of that version is compared with.
func releaseOf(version string) *release.Release {
	played, err := release.Named(version)
	if err != nil {
		return release.ForOperator(version)
	}
	return played
}
