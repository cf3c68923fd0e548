package controlplane

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/client-go/rest"
)

var someCluster = &rest.Config{Host: "https://127.0.0.1:1", TLSClientConfig: rest.TLSClientConfig{CAData: []byte("ca")}}

func TestAPathHasOneClaimAtATime(t *testing.T) {
	g := NewWithT(t)
	dir := t.TempDir()
	path := filepath.Join(dir, "kubeconfig")
	linked := filepath.Join(t.TempDir(), "link")
	g.Expect(os.Symlink(dir, linked)).To(Succeed())

	first, err := ClaimKubeconfig(path)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(os.ReadDir(dir)).To(BeEmpty())
	g.Expect(ClaimKubeconfig(path)).Error().To(MatchError(ContainSubstring("in use")))

	g.Expect(first.Write(someCluster)).To(Succeed())
	g.Expect(ClaimKubeconfig(filepath.Join(linked, "kubeconfig"))).Error().To(MatchError(ContainSubstring("in use")))
	g.Expect(path).To(BeAnExistingFile())

	neighbour, err := ClaimKubeconfig(filepath.Join(dir, "other"))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(neighbour.Release()).To(Succeed())

	// This is all that happens when a run is killed.
	g.Expect(first.Release()).To(Succeed())
	second, err := ClaimKubeconfig(path)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(path).NotTo(BeAnExistingFile())

	g.Expect(second.Write(someCluster)).To(Succeed())
	second.Withdraw()
	g.Expect(second.Release()).To(Succeed())
	g.Expect(os.ReadDir(dir)).To(BeEmpty())
}

func TestAForeignFileIsNeitherRemovedNorReplaced(t *testing.T) {
	g := NewWithT(t)
	path := filepath.Join(t.TempDir(), "kubeconfig")
	claim, err := ClaimKubeconfig(path)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(claim.Write(someCluster)).To(Succeed())
	g.Expect(os.WriteFile(path, []byte("kind: Config\n"), 0o600)).To(Succeed())

	g.Expect(claim.Write(someCluster)).To(MatchError(ContainSubstring("did not write")))
	claim.Withdraw()
	g.Expect(claim.Release()).To(Succeed())
	g.Expect(ClaimKubeconfig(path)).Error().To(MatchError(ContainSubstring("did not write")))
	g.Expect(os.ReadFile(path)).To(BeEquivalentTo("kind: Config\n"))
}
