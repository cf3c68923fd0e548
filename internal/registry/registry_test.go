package registry

import (
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/types"
	. "github.com/onsi/gomega"
)

func start(t *testing.T, pushed func()) *Registry {
	t.Helper()
	reg, err := Start(t.Context(), filepath.Join(t.TempDir(), "layers"), pushed)
	if err != nil {
		t.Fatal(err)
	}
	return reg
}

func TestAPushedImageIsServedUnderItsTag(t *testing.T) {
	g := NewWithT(t)
	var pushed atomic.Bool
	reg := start(t, func() { pushed.Store(true) })
	for index, want := range map[string]types.MediaType{
		"":       types.DockerManifestSchema2,
		"docker": types.DockerManifestList,
		"oci":    types.OCIImageIndex,
	} {
		image, err := reg.Build("driver", Recipe{Layers: [][]string{{"a"}}, Index: index})
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(reg.Push(t.Context(), image)).To(Succeed())
		served, err := remote.Get(image.Reference.Context().Tag("latest"), reg.Options(t.Context())...)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(served.MediaType).To(Equal(want))
		g.Expect(served.Digest.String()).To(Equal(image.Reference.DigestStr()))
	}
	g.Expect(pushed.Load()).To(BeTrue())
}

func TestABadRecipeIsRefusedWithTheChoices(t *testing.T) {
	g := NewWithT(t)
	reg := start(t, func() {})
	g.Expect(reg.Build("driver", Recipe{Index: "flat"})).Error().To(MatchError(ContainSubstring("choose docker or oci")))
	packed := Recipe{Layers: [][]string{{"a"}}, Compression: "xz"}
	g.Expect(reg.Build("driver", packed)).Error().To(MatchError(ContainSubstring("choose gzip or zstd")))
}

func TestOneRegistrysOptionsDoNotReachAnother(t *testing.T) {
	g := NewWithT(t)
	ours := start(t, func() {})
	other := start(t, func() {})
	image, err := other.Build("driver", Recipe{})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(ours.Push(t.Context(), image)).To(MatchError(ContainSubstring("unreachable from the simulated cluster")))
}
