package mine

import (
	"testing"

	"github.com/odhsim/odhsim/conformance"
	"github.com/odhsim/odhsim/sim"
)

func TestConformance(t *testing.T) {
	conformance.Run(t, conformance.Options{
		Cluster: sim.Options{Target: ""}, // the path of your target file; empty is the reference
		Tags:    "@ADM-3",                // empty runs everything
	})
}
