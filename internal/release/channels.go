package release

import (
	"cmp"
	"regexp"
	"slices"

	"github.com/blang/semver/v4"
)

// OnChannel returns the release that a moving channel of a flavour leads to, or nil.
func OnChannel(flavour, channel string) *Release {
	for _, r := range slices.Backward(All()) {
		if slices.Contains(r.Channels[flavour], channel) {
			return r
		}
	}
	return nil
}

// Describes reports whether a version is this release. Patch releases count, and other early builds do not.
func (r *Release) Describes(version semver.Version) bool {
	if !r.General() || len(version.Pre) > 0 {
		return r.Version.Equals(version)
	}
	return r.Version.Major == version.Major && r.Version.Minor == version.Minor
}

// Nearest returns the release that describes a version, or else the nearest one of its major version. Of two that are
// equally near it takes the later. It returns nil if there is none of that major version.
func Nearest(version semver.Version) *Release {
	var candidates []*Release
	for _, r := range slices.Backward(All()) {
		if r.Describes(version) {
			return r
		}
		if r.Version.Major == version.Major {
			candidates = append(candidates, r)
		}
	}
	if len(candidates) == 0 {
		return nil
	}
	distance := func(r *Release) uint64 {
		return max(r.Version.Minor, version.Minor) - min(r.Version.Minor, version.Minor)
	}
	return slices.MinFunc(candidates, func(a, b *Release) int { return cmp.Compare(distance(a), distance(b)) })
}

var numberedChannel = regexp.MustCompile(`^[a-z]+-v?(\d+\.\d+)$`)

// VersionInChannel returns the version that a channel such as stable-3.4 or eus-2.25 names.
func VersionInChannel(channel string) (semver.Version, error) {
	return semver.ParseTolerant(numberedChannel.ReplaceAllString(channel, "$1"))
}

// ForChannel returns the release that a channel leads to, or nil if that is not modelled.
func ForChannel(flavour, channel string) *Release {
	version, err := VersionInChannel(channel)
	if err != nil {
		return OnChannel(flavour, channel)
	}
	nearest := Nearest(version)
	if nearest == nil || !nearest.Describes(version) {
		return nil
	}
	return nearest
}
