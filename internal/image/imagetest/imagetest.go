// Package imagetest makes small container images for tests.
package imagetest

import (
	"archive/tar"
	"bytes"
	"io"
	"runtime"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
)

// A File is an executable one, or else a symbolic or a hard link.
type File struct {
	Name, Content     string
	Symlink, HardLink string
}

// New returns an image for this machine, with the lowest layer first.
func New(t testing.TB, config v1.Config, layers ...[]File) v1.Image {
	t.Helper()
	built, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{OS: "linux", Architecture: runtime.GOARCH, Config: config})
	if err != nil {
		t.Fatal(err)
	}
	for _, files := range layers {
		content := pack(t, files)
		layer, err := tarball.LayerFromOpener(func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(content)), nil })
		if err != nil {
			t.Fatal(err)
		}
		built, err = mutate.AppendLayers(built, layer)
		if err != nil {
			t.Fatal(err)
		}
	}
	return built
}

func pack(t testing.TB, files []File) []byte {
	t.Helper()
	var packed bytes.Buffer
	archive := tar.NewWriter(&packed)
	for _, file := range files {
		header := &tar.Header{Name: file.Name, Mode: 0o755, Size: int64(len(file.Content)), Linkname: file.Symlink + file.HardLink}
		if file.Symlink != "" {
			header.Typeflag = tar.TypeSymlink
		} else if file.HardLink != "" {
			header.Typeflag = tar.TypeLink
		}
		if err := archive.WriteHeader(header); err != nil {
			t.Fatal(err)
		}
		if _, err := io.WriteString(archive, file.Content); err != nil {
			t.Fatal(err)
		}
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	return packed.Bytes()
}
