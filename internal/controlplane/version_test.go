package controlplane

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
)

func assetsThatRun(g *WithT, dir, script string) string {
	for _, name := range Programs {
		g.Expect(os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\n"+script), 0o700)).To(Succeed())
	}
	return dir
}

func TestAssetsAreAskedForTheirVersion(t *testing.T) {
	g := NewWithT(t)
	dir := assetsThatRun(g, t.TempDir(), "echo Kubernetes v1.33.5+abc")
	g.Expect(AssetsMinor(t.Context(), dir)).To(Equal(33))
	g.Expect(AssetsAreOurs(dir)).To(BeFalse())

	dir = assetsThatRun(g, t.TempDir(), "echo no such flag >&2; exit 1")
	g.Expect(AssetsMinor(t.Context(), dir)).Error().To(MatchError(ContainSubstring("no such flag")))
	g.Expect(AssetsMinor(t.Context(), t.TempDir())).Error().To(MatchError(ContainSubstring("must hold")))
}
