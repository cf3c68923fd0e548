// Package gates lets Kueue and Kubernetes be linked into one binary.
//
// Both add their feature gates to one global set as their packages are initialised, and both have a gate named
// DynamicResourceAllocation, so the second would panic. This package puts Kueue's gates in a set of their own.
//
// It must be initialised before Kueue's package. Go initialises, of the packages whose imports are done, the one whose path
// sorts first. This path sorts before Kueue's, so that holds as long as this package imports nothing that Kueue's does not.
package gates

import (
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	"k8s.io/component-base/featuregate"
)

// onlyKueues is a gate by which Kueue's list is known.
const onlyKueues = "FlavorFungibility"

var kueues = featuregate.NewFeatureGate()

func init() {
	utilfeature.DefaultMutableFeatureGate = divider{utilfeature.DefaultMutableFeatureGate}
}

// A divider stands in for the global set until Kueue has added its gates.
type divider struct {
	featuregate.MutableVersionedFeatureGate
}

func (d divider) AddVersioned(gates map[featuregate.Feature]featuregate.VersionedSpecs) error {
	if gates[onlyKueues] == nil {
		return d.MutableVersionedFeatureGate.AddVersioned(gates)
	}
	utilfeature.DefaultMutableFeatureGate = d.MutableVersionedFeatureGate
	return kueues.AddVersioned(gates)
}

// UseKueues makes Kueue's gates the global ones. It is for a process that runs as Kueue, and as nothing else.
func UseKueues() {
	utilfeature.DefaultMutableFeatureGate = kueues
	utilfeature.DefaultFeatureGate = kueues
}
