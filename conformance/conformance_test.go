package conformance_test

import (
	"flag"
	"testing"

	"github.com/odhsim/odhsim/conformance"
)

var options conformance.Options

func init() {
	flag.StringVar(&options.Cluster.Target, "target", "", "target file; by default the reference")
	flag.StringVar(&options.Tags, "scenarios", "", "tag expression")
}

func TestConformance(t *testing.T) {
	if testing.Short() {
		t.Skip("it needs a cluster")
	}
	conformance.Run(t, options)
}
