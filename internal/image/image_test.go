package image

import (
	"archive/tar"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	. "github.com/onsi/gomega"

	"github.com/odhsim/odhsim/internal/image/imagetest"
)

type file = imagetest.File

func saved(t *testing.T, built v1.Image) string {
	path := filepath.Join(t.TempDir(), "image.tar")
	NewWithT(t).Expect(tarball.WriteToFile(path, name.MustParseReference("example.test/a:v1"), built)).To(Succeed())
	return path
}

func laidOut(t *testing.T, index v1.ImageIndex) string {
	dir := t.TempDir()
	_, err := layout.Write(dir, index)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return dir
}

func indexOf(images ...v1.Image) v1.ImageIndex {
	var index v1.ImageIndex = empty.Index
	for _, built := range images {
		index = mutate.AppendManifests(index, mutate.IndexAddendum{Add: built})
	}
	return index
}

func packed(t *testing.T, dir string) string {
	g := NewWithT(t)
	archive, err := os.Create(filepath.Join(t.TempDir(), "oci.tar"))
	g.Expect(err).NotTo(HaveOccurred())
	defer archive.Close()
	writer := tar.NewWriter(archive)
	g.Expect(writer.AddFS(os.DirFS(dir))).To(Succeed())
	g.Expect(writer.Close()).To(Succeed())
	return archive.Name()
}

func TestEveryKindOfArchiveGivesTheSameImage(t *testing.T) {
	built := imagetest.New(t, v1.Config{Entrypoint: []string{"/bin/a"}, Env: []string{"A=1"}},
		[]file{{Name: "usr/bin/a", Content: "a"}, {Name: "bin", Symlink: "/usr/bin"}, {Name: "gone"}, {Name: "note", Content: "old"}},
		[]file{{Name: ".wh.gone"}, {Name: "note", Content: "new"}, {Name: "usr/bin/b", HardLink: "usr/bin/a"}})
	foreign := mutate.IndexAddendum{Add: imagetest.New(t, v1.Config{})}
	foreign.Platform = &v1.Platform{OS: "linux", Architecture: "other"}
	nested := mutate.IndexAddendum{Add: mutate.AppendManifests(indexOf(built), foreign)}
	for kind, archive := range map[string]string{
		"podman save":       saved(t, built),
		"layout":            laidOut(t, indexOf(built)),
		"layout in a file":  packed(t, laidOut(t, indexOf(built))),
		"two tags":          laidOut(t, indexOf(built, built)),
		"several platforms": laidOut(t, mutate.AppendManifests(empty.Index, nested)),
	} {
		t.Run(kind, func(t *testing.T) {
			g := NewWithT(t)
			prepared, err := Prepare(Source{Archive: archive, Env: []string{"B=2"}}, t.TempDir())
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(prepared.Digest).To(HavePrefix("sha256:"))
			g.Expect(prepared.Config.Env).To(Equal([]string{"A=1", "B=2"}))
			g.Expect(os.ReadFile(filepath.Join(prepared.Root, "note"))).To(BeEquivalentTo("new"))
			g.Expect(os.ReadFile(filepath.Join(prepared.Root, "usr/bin/b"))).To(BeEquivalentTo("a"))
			g.Expect(os.Readlink(filepath.Join(prepared.Root, "bin"))).To(Equal("/usr/bin"))
			g.Expect(filepath.Join(prepared.Root, "gone")).NotTo(BeAnExistingFile())
		})
	}
}

func TestWhatCannotRunIsRefusedWithItsCause(t *testing.T) {
	dir := t.TempDir()
	script := filepath.Join(dir, "script")
	NewWithT(t).Expect(os.WriteFile(script, []byte(strings.Repeat("#!/bin/sh\n", 100)), 0o700)).To(Succeed())
	foreign, _ := mutate.ConfigFile(empty.Image, &v1.ConfigFile{OS: "linux", Architecture: "other"})
	two := indexOf(imagetest.New(t, v1.Config{User: "1"}), imagetest.New(t, v1.Config{User: "2"}))
	for cause, source := range map[string]Source{
		"is no Linux binary":  {Binary: script},
		"output of podman":    {Archive: script},
		"as an OCI layout":    {Archive: dir},
		"is for linux/other,": {Archive: saved(t, foreign)},
		"holds 2 images":      {Archive: laidOut(t, two)},
	} {
		_, err := Prepare(source, t.TempDir())
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(cause)))
	}
}

func TestAnImageCannotWriteOutsideItsFolder(t *testing.T) {
	g := NewWithT(t)
	outside := t.TempDir()
	added := filepath.Join(t.TempDir(), "added")
	g.Expect(os.WriteFile(added, nil, 0o600)).To(Succeed())
	built := imagetest.New(t, v1.Config{}, []file{{Name: "link", Symlink: outside}, {Name: "../../.." + outside + "/climbed"}})
	_, err := Prepare(Source{Archive: saved(t, built), Folders: map[string]string{"/link/followed": added}}, t.TempDir())
	g.Expect(err).To(HaveOccurred())
	g.Expect(os.ReadDir(outside)).To(BeEmpty())
}

func TestTheDigestOfFoldersFollowsTheirContent(t *testing.T) {
	g := NewWithT(t)
	archive := saved(t, imagetest.New(t, v1.Config{}))
	digestWith := func(content string) string {
		folder := t.TempDir()
		g.Expect(os.WriteFile(filepath.Join(folder, "a.yaml"), []byte(content), 0o400)).To(Succeed())
		prepared, err := Prepare(Source{Archive: archive, Folders: map[string]string{"/opt/manifests": folder}}, t.TempDir())
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(os.ReadFile(filepath.Join(prepared.Root, "opt/manifests/a.yaml"))).To(BeEquivalentTo(content))
		return prepared.Digest
	}
	g.Expect(digestWith("one")).To(Equal(digestWith("one")))
	g.Expect(digestWith("one")).NotTo(Equal(digestWith("two")))
}

func TestFind(t *testing.T) {
	digest := "@sha256:" + strings.Repeat("a", 64)
	var images []*Image
	for _, given := range []string{"example.test/a", "example.test/a:v2", "example.test/b:v1", "example.test/c" + digest, "controller"} {
		images = append(images, &Image{Source: Source{Name: given}})
	}
	for named, want := range map[string]string{
		"example.test/a":             "example.test/a",
		"example.test/a:v1":          "example.test/a",
		"example.test/a" + digest:    "example.test/a",
		"example.test/a:v2":          "example.test/a:v2",
		"example.test/c:v1" + digest: "example.test/c" + digest,
		"controller:latest":          "controller",
		"example.test/b:v2":          "",
		"example.test/ab":            "",
		"other.test/a":               "",
		"$(IMAGE)":                   "",
	} {
		got := ""
		if found := Find(images, named); found != nil {
			got = found.Name
		}
		if got != want {
			t.Errorf("%s finds %q, want %q", named, got, want)
		}
	}
}
