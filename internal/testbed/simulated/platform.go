package simulated

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/blang/semver/v4"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/defects"
	"github.com/odhsim/odhsim/internal/release"
	"github.com/odhsim/odhsim/internal/target"
	"github.com/odhsim/odhsim/internal/testbed"
)

// A Platform is one side of an upgrade: the reference playing a release, or a target's own Open Data Hub operator.
type Platform struct {
	// Release is the one that the reference plays, or that the target is compared with.
	Release *release.Release
	// File is nil for the reference.
	File *target.File
}

// PlatformOf returns the operator of a target file, or an error if it cannot be a side of an upgrade.
func PlatformOf(file *target.File) (Platform, error) {
	switch {
	case file.Cluster != nil:
		return Platform{}, fmt.Errorf("%s names an existing cluster, and only a simulated one can be upgraded", file.Path)
	case !slices.Contains(file.Implements, api.ProjectODH):
		return Platform{}, fmt.Errorf("%s does not implement odh, so it is no side of an upgrade of the platform", file.Path)
	case file.Ships():
		return Platform{}, fmt.Errorf("%s runs its operator in a pod, and a side of an upgrade must be among programs", file.Path)
	}
	_, err := semver.Parse(file.Release)
	if err != nil {
		return Platform{}, fmt.Errorf("%s needs a release, such as 3.4.0, to be a side of an upgrade", file.Path)
	}
	return Platform{Release: release.ForOperator(file.Release), File: file}, nil
}

// Version is that of the operator.
func (p Platform) Version() semver.Version {
	if p.File == nil {
		return p.Release.Version
	}
	version, _ := semver.Parse(p.File.Release)
	return version
}

// String is what a message calls it.
func (p Platform) String() string {
	if p.File == nil {
		return p.Release.Name
	}
	return p.File.Release
}

// FirstPlatform returns the one that the cluster started with, or says why that cannot be replaced.
func (c *Cluster) FirstPlatform() (Platform, error) {
	file := c.first.File
	if slices.Contains(file.Implements, api.ProjectODH) {
		return PlatformOf(file)
	}
	if file.IsModule() {
		return Platform{}, fmt.Errorf("%s is a module, which runs beside one release of the platform", file.Path)
	}
	return Platform{Release: c.first.Release}, nil
}

// adopt has the cluster describe itself by another platform. The target's programs for other projects stay as they are.
func (c *Cluster) adopt(p Platform, members []member) {
	c.adopting.Lock()
	defer c.adopting.Unlock()
	flavour := c.Target.Flavour
	c.options.Release = p.Release.In(flavour.Name).WithKMM(c.first.Release.KMM())
	c.options.File = cmp.Or(p.File, c.first.File)
	c.Release = c.options.Release
	c.PlatformRelease = p.Version().String()
	if c.Release.Precedes(c.PlatformRelease) {
		c.Release = c.Release.WithComponentsOf(crdsOf(members))
	}
	switched := c.switchedIn(c.options.Release)
	c.played.Store(c.options.Release)
	c.switches.Set(switched)
	c.Target = c.describe(p)
	expectations := c.options.File
	if p.File == nil && slices.Contains(expectations.Implements, api.ProjectODH) {
		expectations = &target.File{}
	}
	c.Target.Defects = expectations.ExpectedDefects(c.options.Release, switched)
}

// ReadSteadily calls read while no upgrade is changing the cluster's Target, Release or PlatformRelease.
func (c *Cluster) ReadSteadily(read func()) {
	c.adopting.Lock()
	defer c.adopting.Unlock()
	read()
}

// switchedIn carries the user's choice of defects over to another release. All the known ones stay all the known ones.
func (c *Cluster) switchedIn(r *release.Release) []defects.ID {
	knownAtFirst, _ := c.first.Release.ChooseDefects("known")
	if !slices.Equal(c.first.Switched, knownAtFirst) {
		return r.DefectsAmong(c.first.Switched)
	}
	known, _ := r.ChooseDefects("known")
	return known
}

func (c *Cluster) describe(p Platform) testbed.Target {
	described := c.first.Target
	firstIsReal := slices.Contains(c.first.File.Implements, api.ProjectODH)
	isODH := func(project api.Project) bool { return project == api.ProjectODH }
	others := slices.DeleteFunc(slices.Clone(described.Implements), isODH)
	switch {
	case p.File == c.first.File:
	case p.File != nil:
		described.Kind = testbed.Process
		described.Name = p.File.Name
		described.Release = p.File.Release
		described.Implements = append(others, api.ProjectODH)
		described.Timeout = max(described.Timeout, cmp.Or(p.File.Timeout, testbed.ForeignTimeout))
		described.Settle = cmp.Or(p.File.Settle, testbed.ForeignSettle)
	case described.Kind == testbed.Reference, firstIsReal && len(others) == 0:
		described = ReferenceTarget(p.Release, described.Flavour)
		described.Timeout = c.first.Target.Timeout
	default:
		described.Implements = others
	}
	return described
}

// CurrentPlatform returns the one that runs now.
func (c *Cluster) CurrentPlatform() Platform {
	if slices.Contains(c.Target.Implements, api.ProjectODH) {
		return Platform{Release: c.options.Release, File: c.options.File}
	}
	return Platform{Release: c.options.Release}
}

// Previous returns the last general release before the platform's minor version, or nil.
func (p Platform) Previous() *release.Release {
	for _, r := range slices.Backward(release.All()) {
		if r.General() && r.Precedes(p.Version().String()) {
			return r
		}
	}
	return nil
}

// RouteTo returns the steps of an upgrade, of which the destination is the last. The reference goes through each general
// release in between. A target's own programs are the only ones that there are, so they take one step.
func (p Platform) RouteTo(destination Platform) ([]Platform, error) {
	hasProgram := p.File != nil || destination.File != nil
	order := p.Version().Compare(destination.Version())
	// A maintainer's build has the version of the last release until the next one is cut.
	if order > 0 || order == 0 && !hasProgram {
		return nil, fmt.Errorf("%s is not later than %s, so it is no upgrade", destination, p)
	}
	var route []Platform
	for _, r := range release.All() {
		if !hasProgram && r.General() && r.Version.GT(p.Version()) && r.Version.LT(destination.Version()) {
			route = append(route, Platform{Release: r})
		}
	}
	return append(route, destination), nil
}
