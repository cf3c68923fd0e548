package registry

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"runtime"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

// Pull returns an image as a container runtime would find it: an index is followed to this machine's architecture.
func (r *Registry) Pull(ctx context.Context, image string) (v1.Image, error) {
	reference, err := name.ParseReference(image)
	if err != nil {
		return nil, err
	}
	platform := remote.WithPlatform(v1.Platform{OS: "linux", Architecture: runtime.GOARCH})
	return remote.Image(reference, append(r.Options(ctx), platform)...)
}

// largestFile bounds what ReadFile keeps in memory.
const largestFile = 4 << 20

// ReadFile returns the content of a file in an image, up to 4 MiB. The file's name has no slash in front.
func (r *Registry) ReadFile(ctx context.Context, image, file string) ([]byte, error) {
	pulled, err := r.Pull(ctx, image)
	if err != nil {
		return nil, fmt.Errorf("pulling %s: %w", image, err)
	}
	files := mutate.Extract(pulled)
	defer files.Close()
	entries := tar.NewReader(files)
	for {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return nil, fmt.Errorf("%s has no file %s", image, file)
		}
		if err != nil {
			return nil, fmt.Errorf("reading %s: %w", image, err)
		}
		if path.Clean(header.Name) == file {
			return io.ReadAll(io.LimitReader(entries, largestFile))
		}
	}
}
