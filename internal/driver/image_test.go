package driver

import (
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/odhsim/odhsim/internal/registry"
)

func TestAnImageIsSearchedAsKMMWould(t *testing.T) {
	reg, err := registry.Start(t.Context(), filepath.Join(t.TempDir(), "layers"), func() {})
	if err != nil {
		t.Fatal(err)
	}
	const file = "opt/lib/modules/5.14.0/gpu.ko"
	withDriver := [][]string{{"etc/release", file}, {"top"}}
	found := Succeed()
	lacking := MatchError(ContainSubstring("does not contain kernel module"))
	inaccessible := MatchError(ContainSubstring("inaccessible"))
	for _, row := range []struct {
		name   string
		recipe registry.Recipe
		want   OmegaMatcher
	}{
		{"lower-layer", registry.Recipe{Layers: withDriver}, found},
		{"docker-list", registry.Recipe{Layers: withDriver, Index: "docker"}, found},
		{"other-architecture", registry.Recipe{Layers: withDriver, Index: "docker", Architecture: "none"}, inaccessible},
		{"oci-index", registry.Recipe{Layers: withDriver, Index: "oci"}, lacking},
		{"zstd", registry.Recipe{Layers: withDriver, Compression: "zstd"}, lacking},
		{"other-spelling", registry.Recipe{Layers: [][]string{{"./" + file, file + ".xz"}}}, lacking},
	} {
		t.Run(row.name, func(t *testing.T) {
			g := NewWithT(t)
			image, err := reg.Build(row.name, row.recipe)
			g.Expect(err).NotTo(HaveOccurred())
			module := moduleWith(t, "modprobe: {moduleName: gpu, dirName: /opt}")
			d := &Driver{Module: module, Kernel: "5.14.0", ContainerImage: image.Reference.String()}
			g.Expect(d.Layers(t.Context(), reg)).Error().To(inaccessible)

			g.Expect(reg.Push(t.Context(), image)).To(Succeed())
			layers, err := d.Layers(t.Context(), reg)
			if err == nil {
				err = d.Search(t.Context(), reg, layers)
			}
			g.Expect(err).To(row.want)
		})
	}
}
