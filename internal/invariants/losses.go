package invariants

import (
	"slices"
	"strings"

	"github.com/odhsim/odhsim/internal/fieldpath"
	"github.com/odhsim/odhsim/internal/release"
	"github.com/odhsim/odhsim/internal/schemas"
)

// isDeclaredLoss reports whether a release allows conversion to drop a value. The path has the object's real keys.
func isDeclaredLoss(r *release.Release, version *schemas.Version, path fieldpath.Path) bool {
	losses := r.Conversion.Losses[version.GVK.Kind+"/"+version.GVK.Version]
	return slices.ContainsFunc(losses, func(loss release.Loss) bool { return covers(loss, path) })
}

func covers(loss release.Loss, path fieldpath.Path) bool {
	declared := strings.Split(loss.Path, ".")
	if len(path) < len(declared) || !slices.Equal(declared, path[:len(declared)]) {
		return false
	}
	if loss.Keys == nil {
		return true
	}
	return len(path) > len(declared) && loss.Keys.MatchString(path[len(declared)])
}
