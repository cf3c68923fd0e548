// Package upgrade rehearses an upgrade of the platform under a repository's manifests, and says what it does to each.
package upgrade

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/catalog"
	"github.com/odhsim/odhsim/internal/check"
	"github.com/odhsim/odhsim/internal/fieldpath"
	"github.com/odhsim/odhsim/internal/manifest"
	"github.com/odhsim/odhsim/internal/release"
	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/testbed"
	"github.com/odhsim/odhsim/internal/testbed/simulated"
	"github.com/odhsim/odhsim/internal/upgrade/advisory"
)

// A Plan says what is done to the platform, once the manifests have settled on the first one.
type Plan struct {
	Route []simulated.Platform
	// Uninstall has the last platform uninstalled in the end.
	Uninstall bool
	// Cures collects the edits that would cure the findings.
	Cures *Cures
}

type rehearsal struct {
	*testbed.Session
	cluster *simulated.Cluster
	input   check.Input
	choice  check.Choice
	options check.Options
	*findings
	// now is what the cluster held after the manifests were last applied.
	now *snapshot
}

// Rehearse applies an input, takes the plan's steps, and applies the input again after each.
// The caller closes the session, which brings the first platform back.
func Rehearse(
	ctx context.Context, cluster *simulated.Cluster, session *testbed.Session, input check.Input, choice check.Choice,
	options check.Options, plan Plan,
) (check.Report, error) {
	options.Memory = &check.Memory{}
	r := &rehearsal{Session: session, cluster: cluster, input: input, choice: choice, options: options}
	first, err := check.Run(ctx, cluster, session, input, choice, options)
	r.findings = newFindings(input, first, cluster.CurrentPlatform().String(), plan.Cures)
	r.report.JudgedBy += describe(plan)
	if err != nil {
		r.leaveUnchecked("the rehearsal ended before the upgrade")
		return r.finish(), err
	}
	ctx, cancel := cluster.Bind(ctx)
	defer cancel()
	err = r.follow(ctx, plan, first)
	var crash simulated.Crash
	if errors.As(err, &crash) || errors.As(context.Cause(ctx), &crash) {
		r.reportCrash(crash)
		err = nil
	}
	if err != nil {
		r.leaveUnchecked("the rehearsal ended early")
	}
	return r.finish(), err
}

func describe(plan Plan) string {
	var steps []string
	for _, next := range plan.Route {
		steps = append(steps, "upgraded to "+next.String())
	}
	if plan.Uninstall {
		steps = append(steps, "uninstalled")
	}
	return "; " + strings.Join(steps, ", then ")
}

func (r *rehearsal) follow(ctx context.Context, plan Plan, first check.Report) (err error) {
	r.now, err = r.look(ctx, first)
	if err != nil {
		return err
	}
	if len(plan.Route) > 0 {
		r.checkSubscriptions(plan.Route)
	}
	for _, next := range plan.Route {
		r.release = next.String()
		err = r.step(ctx, next)
		var refusal *catalog.Refusal
		if errors.As(err, &refusal) {
			r.reportRefusal(refusal)
			return nil
		}
		if err != nil {
			return fmt.Errorf("upgrading %s to %s: %w", r.input.Name, next, err)
		}
	}
	if plan.Uninstall {
		return r.uninstall(ctx)
	}
	return nil
}

// step makes one upgrade. The findings come in order of how much they explain, since only the first on a field is kept.
func (r *rehearsal) step(ctx context.Context, next simulated.Platform) error {
	before := r.now
	if before.release.Has(withServerless) && !next.Release.Has(withServerless) {
		r.advise(before)
	}
	err := r.cluster.Upgrade(ctx, next)
	if err != nil {
		return err
	}
	err = r.awaitOperator(ctx)
	if err != nil {
		return err
	}
	upgraded, err := r.readObjects(ctx)
	if err != nil {
		return err
	}
	r.compareComponents(before, upgraded)
	r.compareSettings(before, upgraded)
	err = r.reportMigrations(ctx, before, upgraded)
	if err != nil {
		return err
	}
	again, err := check.Run(ctx, r.cluster, r.Session, r.input, r.choice.On(r.Release), r.options)
	if err != nil {
		return err
	}
	r.now, err = r.look(ctx, again)
	if err != nil {
		return err
	}
	r.report.Capacity = again.Capacity
	r.comparePlaces(before, r.now)
	r.addNewRemarks(again, r.Release)
	r.compareWorkloads(before, r.now)
	r.compareProfiles(before, r.now)
	return nil
}

// withServerless is the capability of the 2.x releases.
const withServerless release.Capability = "v1-only"

func (r *rehearsal) advise(before *snapshot) {
	cluster := advisory.Cluster{Objects: r.input.Present(), Stored: before.dsc}
	cluster.ApplicationsNamespace = r.Target.Flavour.ApplicationsNamespace
	if before.dsci != nil {
		cluster.ApplicationsNamespace = api.Text(before.dsci, "spec", "applicationsNamespace")
	}
	for _, finding := range advisory.Find(cluster, advisory.Rules) {
		r.add(finding)
	}
}

// awaitOperator lets the new operator finish. At an upgrade gate it does what an administrator would, so that the rest can be seen.
func (r *rehearsal) awaitOperator(ctx context.Context) error {
	err := r.WaitUntilTakenOver(ctx)
	if ctx.Err() == nil && (errors.Is(err, testbed.ErrIgnored) || errors.Is(err, testbed.ErrNeverIdle)) {
		const fix = "See target.log for the cause."
		r.addOnPlatform(finding{Level: reports.Error, Topic: advisory.TopicBlocked, Text: err.Error(), Fix: fix})
		return nil
	}
	if err != nil {
		return err
	}
	return r.passGates(ctx)
}

func (r *rehearsal) reportRefusal(refusal *catalog.Refusal) {
	blocked := finding{
		Level: reports.Error,
		Topic: advisory.TopicBlocked,
		Text:  "OLM fails the InstallPlan, and the old operator stays: " + refusal.Message,
		Fix:   "Before the upgrade, change the object so that the new schema takes it, or rewrite what is stored in the old version.",
	}
	isInTheWay := func(obj manifest.Object) bool { return refusal.Object != nil && r.isManifestOf(obj, refusal.Object) }
	at := slices.IndexFunc(r.input.Objects, isInTheWay)
	if at < 0 {
		r.addOnPlatform(blocked)
	} else {
		blocked.Object = r.input.Objects[at]
		blocked.Path, _ = fieldpath.Parse(refusal.Field)
		r.add(blocked)
	}
	r.leaveUnchecked("the upgrade to " + r.release + " is blocked, so its effects were not seen")
}

func (r *rehearsal) reportCrash(crash simulated.Crash) {
	r.addOnPlatform(finding{
		Level: reports.Error,
		Topic: advisory.TopicBlocked,
		Text:  "the new operator does not keep running: " + crash.Error(),
		Fix:   "Mend what the message names before the upgrade. On a cluster the operator would restart for ever.",
	})
	r.leaveUnchecked("the operator of " + r.release + " does not keep running, so the effects of the upgrade were not seen")
}
