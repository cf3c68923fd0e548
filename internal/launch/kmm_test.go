package launch

import (
	"fmt"
	"strings"
	"testing"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/target"
)

func TestATargetThatIsKMMHasItsOwnRelease(t *testing.T) {
	alone := []api.Project{api.ProjectKMM}
	cases := []struct {
		file       target.File
		flag, want string
	}{
		{want: "KMM 2.1"},
		{flag: "2.6", want: "KMM 2.6"},
		{file: target.File{Implements: alone, Release: "2.5.1"}, want: "KMM 2.6"},
		{file: target.File{Implements: alone, Release: "2.5.1"}, flag: "2.1", want: "compared with 2.6, not 2.1"},
		{file: target.File{Implements: api.Projects, Release: "2.25.0"}, want: "KMM 2.1"},
		{file: target.File{Implements: api.Projects, Release: "3.4.0", KMMRelease: "2.6.0"}, want: "KMM 2.6"},
	}
	for _, test := range cases {
		chosen, err := Options{KMM: test.flag}.kmm(&test.file)
		got := fmt.Sprint(chosen, err)
		if !strings.Contains(got, test.want) {
			t.Errorf("%+v: got %s", test, got)
		}
	}
}
