package steps

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/odhsim/odhsim/internal/release"
	"github.com/odhsim/odhsim/internal/target"
	"github.com/odhsim/odhsim/internal/testbed"
	"github.com/odhsim/odhsim/internal/testbed/simulated"
)

var upgradeSteps = []Step{
	{
		Phrase:    "(the previous release|release)[ {release:text}] is installed",
		Meaning:   "Puts the reference of another release in the target's place, until the scenario ends. It comes before any platform",
		Example:   `release "2.25" is installed`,
		Simulated: true,
		run:       installRelease,
	},
	{
		Phrase: "the platform is upgraded[ to {destination:text}]",
		Meaning: "Upgrades as OLM does, and waits until the new operator is idle. " +
			"It goes to a release, to a target file, or by default to the target itself",
		Example:   `the platform is upgraded to "3.5"`,
		Simulated: true,
		run:       upgradeOperator,
	},
	{
		Phrase:    "an upgrade would keep the Deployments",
		Meaning:   "Skips the scenario if the installed platform is the reference and the target is not, or the other way round",
		Example:   `an upgrade would keep the Deployments`,
		Simulated: true,
		run:       requireLikeSides,
	},
	{
		Phrase:    "the platform is uninstalled",
		Meaning:   "Creates the ConfigMap that asks for that, and waits until the operator has deleted its ClusterServiceVersion",
		Example:   `the platform is uninstalled`,
		Simulated: true,
		run:       uninstallPlatform,
	},
}

// platforms is what steps may do with the platform's operator.
type platforms interface {
	FirstPlatform() (simulated.Platform, error)
	CurrentPlatform() simulated.Platform
	Reinstall(context.Context, simulated.Platform) error
	Upgrade(context.Context, simulated.Platform) error
}

// targetPlatform skips the scenario if the target cannot be replaced.
func (w *World) targetPlatform() (simulated.Platform, error) {
	platform, err := w.simulator.platforms.FirstPlatform()
	if err != nil {
		return platform, testbed.Unavailable(err.Error())
	}
	return platform, nil
}

func installRelease(ctx context.Context, w *World, a args) error {
	own, err := w.targetPlatform()
	if err != nil {
		return err
	}
	wanted := own.Previous()
	if a.given("release") {
		wanted, err = release.Named(a.text("release"))
	}
	if err != nil {
		return Mistake(err.Error())
	}
	if wanted == nil {
		return testbed.Unavailable("odhsim knows no release before " + own.String())
	}
	return w.simulator.platforms.Reinstall(ctx, simulated.Platform{Release: wanted})
}

func upgradeOperator(ctx context.Context, w *World, a args) error {
	destination, err := w.targetPlatform()
	if err != nil {
		return err
	}
	if a.given("destination") {
		destination, err = platformNamed(a, a.text("destination"))
	}
	if err != nil {
		return Mistake(err.Error())
	}
	route, err := w.simulator.platforms.CurrentPlatform().RouteTo(destination)
	if err != nil {
		return Mistake(err.Error())
	}
	// The old operator finishes what it has begun, as it would have long before a real upgrade.
	err = w.WaitUntilSettled(ctx)
	for _, next := range route {
		if err == nil {
			err = w.simulator.platforms.Upgrade(ctx, next)
		}
		if err == nil {
			err = w.WaitUntilTakenOver(ctx)
		}
	}
	return err
}

func requireLikeSides(_ context.Context, w *World, _ args) error {
	own, err := w.targetPlatform()
	if err != nil {
		return err
	}
	installed := w.simulator.platforms.CurrentPlatform()
	if (installed.File == nil) != (own.File == nil) {
		return testbed.Unavailable("between the reference and a real operator, the components' Deployments are made anew")
	}
	return nil
}

func platformNamed(a args, name string) (simulated.Platform, error) {
	if !slices.Contains([]string{".yaml", ".yml"}, filepath.Ext(name)) {
		named, err := release.Named(name)
		return simulated.Platform{Release: named}, err
	}
	file, err := target.Load(a.besideFeature(name))
	if err != nil {
		return simulated.Platform{}, err
	}
	return simulated.PlatformOf(file)
}

func uninstallPlatform(ctx context.Context, w *World, _ args) error {
	_, err := w.targetPlatform()
	if err != nil {
		return err
	}
	err = w.Uninstall(ctx)
	if err != nil && !errors.As(err, new(testbed.Unavailable)) {
		return fmt.Errorf("uninstalling: %w", err)
	}
	return err
}
