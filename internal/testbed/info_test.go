package testbed

import (
	"testing"

	"k8s.io/apimachinery/pkg/version"
)

func TestTheEffectiveVersionIsTheEmulatedOne(t *testing.T) {
	for want, info := range map[string]version.Info{
		"v1.34.0": {GitVersion: "v1.37.2", Minor: "37", EmulationMajor: "1", EmulationMinor: "34"},
		"v1.33.5": {GitVersion: "v1.33.5", Minor: "33", EmulationMajor: "1", EmulationMinor: "33"},
		"v1.32.1": {GitVersion: "v1.32.1", Minor: "32"},
	} {
		if got := effectiveVersion(&info); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
