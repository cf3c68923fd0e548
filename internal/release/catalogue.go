package release

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/blang/semver/v4"

	"github.com/odhsim/odhsim/internal/defects"
)

// baselineName is the release that is used when none is chosen.
const baselineName = "3.4.0-ea.1"

// Baseline returns the default release.
func Baseline() *Release {
	baseline, _ := Named(baselineName)
	return baseline
}

// Names lists the releases for a message.
func Names() string {
	var names []string
	for _, r := range All() {
		names = append(names, r.Name)
	}
	return strings.Join(names, ", ")
}

// Named returns a release by its name or its operator's version. The empty name means the baseline.
func Named(name string) (*Release, error) {
	if name == "" {
		name = baselineName
	}
	for _, r := range All() {
		if name == r.Name || strings.TrimPrefix(name, "v") == r.Version.String() {
			return r, nil
		}
	}
	return nil, fmt.Errorf("unknown release %q: choose from %s", name, Names())
}

// Newest returns the newest general release.
func Newest() *Release {
	for _, r := range slices.Backward(All()) {
		if r.General() {
			return r
		}
	}
	return Baseline()
}

// ForOperator returns the release that an operator of this version is compared with: the latest complete one that is not
// newer than it, or else the first of its major version. A version that is like none of ours gets the baseline.
func ForOperator(version string) *Release {
	parsed, err := semver.Parse(version)
	if err != nil {
		return Baseline()
	}
	for _, r := range slices.Backward(All()) {
		if r.Has(Reconciliation) && r.Version.LTE(parsed) {
			return r
		}
	}
	for _, r := range All() {
		if r.Version.Major == parsed.Major {
			return r
		}
	}
	return Baseline()
}

// Precedes reports whether a version is of a later minor release than this one.
func (r *Release) Precedes(version string) bool {
	parsed, _ := semver.Parse(version)
	return parsed.GTE(semver.Version{Major: r.Version.Major, Minor: r.Version.Minor + 1, Pre: []semver.PRVersion{{IsNum: true}}})
}

// Capabilities returns the meaning of each capability that some release has.
func Capabilities() map[Capability]string { return meaningsIn(All()) }

func meaningsIn(releases []*Release) map[Capability]string {
	meanings := map[Capability]string{}
	for _, r := range releases {
		maps.Copy(meanings, r.Capabilities)
	}
	return meanings
}

// Validate refuses a capability that no release has.
func (c Capability) Validate() error {
	if isOfKMM(c) {
		return nil
	}
	for _, r := range All() {
		if _, has := r.Capabilities[c]; has {
			return nil
		}
	}
	return fmt.Errorf("unknown capability %q: odhsim releases lists them", c)
}

// FixOf returns the name of the first complete release after the last one that has a defect, or "" if there is none.
func FixOf(id defects.ID) string {
	if isDefectOfKMM(id) {
		return fixInKMM(id)
	}
	fix := ""
	for _, r := range slices.Backward(All()) {
		if !r.Has(Reconciliation) {
			continue
		}
		if r.HasDefect(id) {
			return fix
		}
		fix = r.Name
	}
	return ""
}
