package invariants

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"sigs.k8s.io/yaml"

	"github.com/odhsim/odhsim/fixtures"
	"github.com/odhsim/odhsim/internal/fieldpath"
	"github.com/odhsim/odhsim/internal/schemas"
)

// A loss is a part of an older version that conversion is allowed to drop.
type loss struct {
	Path string `json:"path"`
	// Keys limits the loss to some entries of the map at Path.
	Keys *regexp.Regexp `json:"keys"`
}

// declaredLosses are by kind and version, such as DataScienceCluster/v1.
var declaredLosses = sync.OnceValue(func() map[string][]loss {
	data, err := fixtures.Files.ReadFile("conversion-losses.yaml")
	utilruntime.Must(err)
	var losses map[string][]loss
	utilruntime.Must(yaml.UnmarshalStrict(data, &losses))
	return losses
})

// covers takes the path of a value in an object, with its real keys.
func (l loss) covers(path fieldpath.Path) bool {
	declared := strings.Split(l.Path, ".")
	if len(path) < len(declared) || !slices.Equal(declared, path[:len(declared)]) {
		return false
	}
	if l.Keys == nil {
		return true
	}
	return len(path) > len(declared) && l.Keys.MatchString(path[len(declared)])
}

func isDeclaredLoss(version *schemas.Version, path fieldpath.Path) bool {
	losses := declaredLosses()[version.GVK.Kind+"/"+version.GVK.Version]
	return slices.ContainsFunc(losses, func(l loss) bool { return l.covers(path) })
}
