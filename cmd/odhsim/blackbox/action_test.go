package blackbox

import (
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
)

func (u *user) script(name string, status int, env []string, args ...string) {
	u.t.Helper()
	cmd := exec.Command(filepath.Join(root, "action", name), args...)
	cmd.Dir = u.dir
	cmd.Env = slices.Concat(env, u.env)
	u.finish(u.launch(cmd), status)
}

func TestTheActionTakesOnlyAnArchiveWithTheRightChecksum(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	archive := "odhsim-" + runtime.GOOS + "-" + runtime.GOARCH + ".tar.gz"
	u.write("v1/odhsim", "the binary")
	u.shell("cd v1; tar -czf "+archive+" odhsim; shasum -a 256 *.tar.gz > SHA256SUMS; cp -r . ../v2; echo >> ../v2/"+archive, "")
	mirror := []string{"ODHSIM_RELEASES=file://" + u.dir}
	u.script("download", 0, mirror, "v1", "good")
	u.Expect(u.path("good/odhsim")).To(BeARegularFile())
	u.script("download", 1, mirror, "v2", "bad")
	u.Expect(u.path("bad/odhsim")).NotTo(BeAnExistingFile())
	u.script("download", 3, mirror, "main", "none")
}
