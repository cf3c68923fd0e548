package sim_test

import (
	"flag"
	"os"
	"testing"
)

func TestMain(m *testing.M) {
	flag.Parse()
	// An example cannot skip itself, and these need a cluster.
	if testing.Short() {
		_ = flag.Set("test.skip", "^Example")
	}
	os.Exit(m.Run())
}
