package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/odhsim/odhsim/internal/check"
	"github.com/odhsim/odhsim/internal/release"
	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/target"
	"github.com/odhsim/odhsim/internal/testbed"
	"github.com/odhsim/odhsim/internal/testbed/simulated"
	"github.com/odhsim/odhsim/internal/upgrade"
	"github.com/odhsim/odhsim/internal/workspace"
)

// UpgradeOptions say what happens to the platform. With none of them, it is upgraded to the newest release.
type UpgradeOptions struct {
	// To is a release. The settings may name a target to upgrade to instead.
	To        string
	Uninstall bool
}

// An upgrading is a checking in which each input is also taken through an upgrade.
type upgrading struct {
	*checking
	uninstall bool
	// destination is nil if the platform is only uninstalled.
	destination *simulated.Platform
	cures       upgrade.Cures
}

// Upgrade says what an upgrade of the platform would do to manifests.
func (j *Job) Upgrade(ctx context.Context, given CheckOptions, wanted UpgradeOptions) error {
	err := j.withdrawEarlierVerdict()
	if err != nil {
		return err
	}
	u := &upgrading{checking: j.newChecking(given), uninstall: wanted.Uninstall}
	u.judge = u.rehearse
	u.storesWorkloads = true
	u.destination, err = u.destinationOf(wanted)
	if err != nil {
		return err
	}
	err = u.load(ctx, given)
	if err != nil {
		return err
	}
	err = u.plan()
	if err != nil {
		return err
	}
	err = u.leaveOutWhatIsUpgraded()
	if err != nil {
		return err
	}
	work := func() error {
		err := u.checkAll(ctx)
		u.result.Patches = u.cures.Patches(u.result.Findings())
		return err
	}
	return j.perform(work, func() error { return u.printWithPatches(given.Format) })
}

func (u *upgrading) destinationOf(wanted UpgradeOptions) (*simulated.Platform, error) {
	switch {
	case u.Settings.Kubeconfig != "" || u.Settings.Context != "":
		return nil, errors.New("an upgrade is rehearsed on a simulated cluster: give a dump of yours as the input")
	case u.Settings.Successor != "" && wanted.To != "":
		return nil, errors.New("--to-target has its own release, so it takes no --to")
	case u.Settings.Successor != "":
		file, err := target.Load(u.Settings.Successor)
		if err != nil {
			return nil, err
		}
		platform, err := simulated.PlatformOf(file)
		return &platform, err
	case wanted.To == "" && wanted.Uninstall:
		return nil, nil
	}
	version, err := release.Resolve(cmp.Or(wanted.To, release.Newest().Name))
	if err != nil {
		return nil, fmt.Errorf("--to: %w", err)
	}
	described := release.Nearest(version)
	if !described.Describes(version) {
		return nil, fmt.Errorf("--to: release %s is not modelled: choose from %s", wanted.To, release.Names())
	}
	return &simulated.Platform{Release: described}, nil
}

// leaveOutWhatIsUpgraded passes over each input that is on the destination's release already, and fails if all are.
func (u *upgrading) leaveOutWhatIsUpgraded() error {
	if u.destination == nil || u.ownPlatform {
		return nil
	}
	var why error
	for _, task := range u.tasks {
		_, err := simulated.Platform{Release: task.choice.Release}.RouteTo(*u.destination)
		if err == nil || !check.NeedsCluster(task.input) {
			continue
		}
		why = fmt.Errorf("%s is taken to be on %s: %w", task.input.Name, task.choice, err)
		task.report = new(check.Unjudged(task.input, task.choice.Flavour))
		task.report.PassedOver = append(task.report.PassedOver, reports.Omission{Path: task.input.Name, Reason: err.Error()})
	}
	isRehearsed := func(task *checkTask) bool { return task.report == nil && check.NeedsCluster(task.input) }
	if !slices.ContainsFunc(u.tasks, isRehearsed) {
		return fmt.Errorf("%w\nName the release that you run with --release, and a later one with --to", why)
	}
	return nil
}

func (u *upgrading) rehearse(
	ctx context.Context, anyCluster testbed.Cluster, session *testbed.Session,
	input check.Input, choice check.Choice, options check.Options,
) (check.Report, error) {
	cluster, isSimulated := anyCluster.(*simulated.Cluster)
	if !isSimulated {
		return check.Report{}, errors.New("an upgrade is rehearsed on a simulated cluster, and the target names an existing one")
	}
	first, err := cluster.FirstPlatform()
	if err != nil {
		return check.Report{}, err
	}
	plan := upgrade.Plan{Uninstall: u.uninstall, Cures: &u.cures}
	if u.destination != nil {
		plan.Route, err = first.RouteTo(*u.destination)
	}
	if err != nil {
		return check.Report{}, err
	}
	return upgrade.Rehearse(ctx, cluster, session, input, choice, options, plan)
}

func (u *upgrading) printWithPatches(format reports.Format) error {
	err := u.print(format)
	patches := u.result.Patches
	if patches == nil {
		return err
	}
	command := "patch -p1"
	if patches.Folder != "." {
		command += " -d " + patches.Folder
	}
	applying := func(name string) string { return command + " < " + workspace.Quote(filepath.Join(u.Out, name)) }
	if patches.Before != "" {
		u.tell("To make the edits for before the upgrade: " + applying(reports.BeforePatchFile))
	}
	if patches.After != "" {
		u.tell("To make the edits for after the upgrade: " + applying(reports.AfterPatchFile))
	}
	return err
}
