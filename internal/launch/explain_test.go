package launch

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
)

func TestABinaryThatTheKernelCannotStartIsNamedAsTheCause(t *testing.T) {
	g := NewWithT(t)
	failure := errors.New("etcd stopped")
	foreign := filepath.Join(t.TempDir(), "odhsim")
	g.Expect(os.WriteFile(foreign, []byte("\x7fELF of no known processor"), 0o700)).To(Succeed())
	g.Expect(ExplainOwnBinary(foreign, failure)).To(MatchError(ContainSubstring("binfmt_misc")))
	g.Expect(ExplainOwnBinary("/bin/sh", failure)).To(Equal(failure))
}
