package release

import (
	"strings"

	"github.com/blang/semver/v4"
)

// Resolve returns the version that a user's name for a release stands for. It need not be modelled, if one is near enough.
func Resolve(name string) (semver.Version, error) {
	named, unknown := Named(name)
	if unknown == nil {
		return named.Version, nil
	}
	version, err := semver.ParseTolerant(name)
	if err != nil || !strings.Contains(name, ".") || Nearest(version) == nil {
		return semver.Version{}, unknown
	}
	return version, nil
}
