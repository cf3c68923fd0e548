package controlplane

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func needs(module, folder string) string {
	return "require " + module + " v0.0.0\nreplace " + module + " => " + folder
}

func TestTheBinaryIsBuiltForACallerThatVendors(t *testing.T) {
	g := NewWithT(t)
	dir := t.TempDir()
	// The small odhsim needs a module that it does not vendor, so the caller's -mod=vendor would stop its build.
	for name, text := range map[string]string{
		"library/go.mod":            "module example.test/library\ngo 1.21",
		"library/library.go":        "package library",
		"odhsim/go.mod":             "module " + Module + "\ngo 1.21\n" + needs("example.test/library", "../library"),
		"odhsim/sim/sim.go":         "package sim",
		"odhsim/cmd/odhsim/main.go": "package main\nimport _ \"example.test/library\"\nfunc main() { print(\"built\") }",
		"caller/go.mod":             "module example.test/caller\ngo 1.21\n" + needs(Module, "../odhsim"),
		"caller/caller.go":          "package caller\nimport _ \"" + Module + "/sim\"",
	} {
		path := filepath.Join(dir, name)
		g.Expect(os.MkdirAll(filepath.Dir(path), 0o700)).To(Succeed())
		g.Expect(os.WriteFile(path, []byte(text), 0o600)).To(Succeed())
	}
	t.Chdir(filepath.Join(dir, "caller"))
	t.Setenv("GOPROXY", "off")
	output, err := exec.Command("go", "mod", "vendor").CombinedOutput()
	g.Expect(err).NotTo(HaveOccurred(), string(output))

	// Go's own cache stays where it is, while the user's cache folder moves.
	goCache, err := exec.Command("go", "env", "GOCACHE").Output()
	g.Expect(err).NotTo(HaveOccurred())
	t.Setenv("GOCACHE", strings.TrimSpace(string(goCache)))
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	t.Setenv("GOFLAGS", "-mod=vendor")

	binary, err := BuildBinary(t.Context())
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { _ = os.RemoveAll(filepath.Dir(binary)) })
	g.Expect(exec.Command(binary).CombinedOutput()).To(BeEquivalentTo("built"))
}
