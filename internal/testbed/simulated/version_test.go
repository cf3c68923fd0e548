package simulated

import (
	"strings"
	"testing"
)

func TestTheReleaseFollowsTheBinaries(t *testing.T) {
	ours := binaries{minor: 37, ours: true}
	for _, test := range []struct {
		binaries  binaries
		asked     string
		release   string
		emulation string
		refusal   string
	}{
		{binaries: ours, release: "4.21", emulation: "1.34"},
		{binaries: ours, asked: "4.22", release: "4.22", emulation: "1.35"},
		{binaries: ours, asked: "5.0.0", release: "5.0", emulation: "1.36"},
		{binaries: ours, asked: "4.20", refusal: "choose from 4.21, 4.22, 5.0"},
		{binaries: ours, asked: "latest", refusal: "choose from 4.21, 4.22, 5.0"},
		{binaries: binaries{minor: 32}, release: "4.19"},
		{binaries: binaries{minor: 35}, release: "4.22"},
		{binaries: binaries{minor: 35}, asked: "4.20", release: "4.20", emulation: "1.33"},
		{binaries: binaries{minor: 37}, release: "5.0", emulation: "1.36"},
		{binaries: binaries{minor: 33}, asked: "4.21", refusal: "choose from 4.19, 4.20"},
		{binaries: binaries{minor: 31}, refusal: "no version of OpenShift"},
	} {
		release, err := test.binaries.release(test.asked)
		if test.refusal != "" {
			if err == nil || !strings.Contains(err.Error(), test.refusal) {
				t.Errorf("%+v: got %v", test, err)
			}
			continue
		}
		emulation := test.binaries.emulation(release)
		if err != nil || release.Name != test.release || emulation != test.emulation {
			t.Errorf("%+v: got %s, emulating %q, %v", test, release.Name, emulation, err)
		}
	}
}

func TestOpenShiftFollowsThePlatformsRelease(t *testing.T) {
	for oldest, want := range map[string]string{"4.16": "4.21", "4.22": "4.22", "9.0": "5.0"} {
		got := binaries{minor: 37, ours: true}.nearest(oldest)
		if got != want {
			t.Errorf("%s: got %s, want %s", oldest, got, want)
		}
	}
}
