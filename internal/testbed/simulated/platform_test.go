package simulated

import (
	"fmt"
	"testing"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/release"
	"github.com/odhsim/odhsim/internal/target"
)

func TestARouteGoesThroughTheGeneralReleases(t *testing.T) {
	reference := func(name string) Platform {
		r, _ := release.Named(name)
		return Platform{Release: r}
	}
	build := func(version string) Platform {
		platform, _ := PlatformOf(&target.File{Release: version, Implements: []api.Project{api.ProjectODH}})
		return platform
	}
	cases := []struct {
		from, to Platform
		want     string
	}{
		{reference("2.25"), reference("3.5"), "[3.3 3.4 3.5] <nil>"},
		{reference("3.3"), reference("3.4.0-ea.1"), "[3.4.0-ea.1] <nil>"},
		{reference("3.4.0-ea.1"), reference("3.5"), "[3.4 3.5] <nil>"},
		{reference("3.3"), build("3.5.1"), "[3.5.1] <nil>"},
		{build("3.4.0"), build("3.4.0"), "[3.4.0] <nil>"},
		{reference("3.4"), reference("3.4"), "[] 3.4 is not later than 3.4, so it is no upgrade"},
		{build("3.4.1"), reference("3.4"), "[] 3.4 is not later than 3.4.1, so it is no upgrade"},
	}
	for _, test := range cases {
		got := fmt.Sprint(test.from.RouteTo(test.to))
		if got != test.want {
			t.Errorf("from %s to %s: got %s", test.from, test.to, got)
		}
	}
	for version, want := range map[string]string{"3.4.0-ea.1": "3.3", "3.4.2": "3.3", "3.3.0": "2.25", "3.7.0": "3.5"} {
		got := build(version).Previous().Name
		if got != want {
			t.Errorf("before %s comes %s", version, got)
		}
	}
}
