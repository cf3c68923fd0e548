package check

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/blang/semver/v4"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/fieldpath"
	"github.com/odhsim/odhsim/internal/manifest"
	"github.com/odhsim/odhsim/internal/release"
	"github.com/odhsim/odhsim/internal/reports"
)

// This file is for a caller that applies one input several times to a cluster that changes in between, as an upgrade does.

// A Memory is what a GitOps tool knows of its last sync. With one, Run stores all that it can, and not only what others need.
type Memory struct {
	last *checker
}

// recall takes over what the last run has applied, and reports whether there was one.
func (c *checker) recall() bool {
	if c.Memory == nil {
		return false
	}
	last := c.Memory.last
	c.Memory.last = c
	if last == nil {
		return false
	}
	c.namespaces = last.namespaces
	c.supplied = last.supplied
	c.applied = last.applied
	return true
}

// dashboardSettings are the kinds that an operator's migrations read, besides the workloads.
var dashboardSettings = []string{"OdhDashboardConfig", "AcceleratorProfile", "HardwareProfile", "ServingRuntime"}

func isDashboardSetting(obj manifest.Object) bool {
	return slices.Contains(dashboardSettings, obj.GetKind()) && kindOf(obj) != profileKind && judged(obj)
}

// keeps reports whether an object that the cluster judges must stay on it, for an upgrade to act on.
func (c *checker) keeps(obj manifest.Object) bool {
	// On a fleet, the workloads are stored when they are placed.
	isUnplaced := isWorkload(obj) && !c.hasFleet()
	isService := isAmong(kindOf(obj), serviceKinds) && !isOwned(obj)
	return c.Memory != nil && (isUnplaced || isService || isDashboardSetting(obj))
}

func isOwned(obj manifest.Object) bool {
	_, owned := ownerOf(kindOf(obj))
	return owned
}

// keep stores an object that was judged in process, and lets the operator act on it even where readiness is not judged.
func (c *checker) keep(ctx context.Context, e *entry) error {
	if c.Memory == nil || e.Verdict == topicRefused {
		return nil
	}
	if e.local != nil && isDashboardSetting(e.source) {
		err := c.applySupport(ctx, e.source, e.source.GetNamespace())
		if err != nil {
			return err
		}
	}
	if !c.reconciles() && (isPlatform(e.source) || kindOf(e.source) == dashboardProfile.GroupKind()) {
		return c.WaitUntilSettled(ctx)
	}
	return nil
}

// keepGivenSettings stores those of the platform that the input runs on.
func (c *checker) keepGivenSettings(ctx context.Context) error {
	if c.Memory == nil || len(c.input.Given) == 0 {
		return nil
	}
	err := c.WaitUntilSettled(ctx)
	for _, obj := range c.input.Given {
		if err == nil && isDashboardSetting(obj) && c.Release.Has("dashboard-profiles") {
			err = c.applySupport(ctx, obj, obj.GetNamespace())
		}
	}
	if err != nil {
		return err
	}
	return c.WaitUntilIdle(ctx)
}

// On returns the choice of a later release, to which the same input is upgraded.
func (c Choice) On(r *release.Release) Choice {
	return Choice{Release: r, KMM: c.KMM, Flavour: c.Flavour, reason: "the upgrade leads to it"}
}

// CaseOf returns the case that Run starts with for an object.
func CaseOf(input Input, obj manifest.Object) reports.Case { return newEntry(&input, obj).Case }

// RemarkOn returns a remark on a field of an object, placed where the input has it.
func RemarkOn(input Input, obj manifest.Object, level reports.Level, topic string, path fieldpath.Path, text string) reports.Remark {
	e := newEntry(&input, obj)
	e.add(level, topic, path, "%s", text)
	return *e.lastRemark()
}

// A Change is a place where an object has another value than it had. Either may be nil.
type Change struct {
	Path          fieldpath.Path
	Before, After any
}

func (ch Change) String() string {
	return fmt.Sprintf("%s goes from %s to %s", ch.Path, show(ch.Before), show(ch.After))
}

// Changes compares two objects below a path. It leaves out what is only spelt otherwise.
func Changes(path fieldpath.Path, before, after *unstructured.Unstructured) []Change {
	var found []Change
	for _, ch := range changes(path, path.In(before.Object), path.In(after.Object)) {
		if ch.topic() != respelled && (ch.written != nil || ch.read != "") {
			found = append(found, Change{Path: ch.path, Before: ch.written, After: ch.read})
		}
	}
	return found
}

// ChooseInstalled returns the release that a dump of a cluster shows in its status, if it is one.
func ChooseInstalled(input Input, flavour string) (Choice, bool) {
	for _, obj := range input.Present() {
		version, err := semver.Parse(api.Text(obj.Unstructured, "status", "release", "version"))
		if !isPlatform(obj) || err != nil || release.Nearest(version) == nil {
			continue
		}
		choice := byVersion(version, "the "+obj.GetKind()+"'s status shows "+version.String())
		choice.Flavour = flavour
		if api.Text(obj.Unstructured, "status", "release", "name") == api.RHOAI.Product {
			choice.Flavour = api.RHOAI.Name
		}
		return choice, true
	}
	return Choice{}, false
}
