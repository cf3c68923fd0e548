package registry

import (
	"archive/tar"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"runtime"

	"github.com/google/go-containerregistry/pkg/compression"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// A Recipe describes an image.
type Recipe struct {
	// Layers lists each layer's file names, from the bottom up.
	Layers [][]string `json:"layers"`
	// Contents gives the text of some of those files. The others are empty.
	Contents map[string]string `json:"contents"`
	// Compression is gzip, the default, or zstd.
	Compression compression.Compression `json:"compression"`
	// Index wraps the image in a "docker" manifest list or an "oci" index.
	Index string `json:"index"`
	// Architecture is the one that the index names; the default is this machine's.
	Architecture string `json:"architecture"`
}

// An Image is built, and not yet pushed.
type Image struct {
	// Reference names it by digest.
	Reference name.Digest

	content remote.Taggable
}

var indexTypes = map[string]types.MediaType{"docker": types.DockerManifestList, "oci": types.OCIImageIndex}

// imageOrIndex is what can be pushed under a tag.
type imageOrIndex interface {
	remote.Taggable
	Digest() (v1.Hash, error)
}

// Build makes an image for a repository of this registry.
func (r *Registry) Build(repository string, recipe Recipe) (*Image, error) {
	content, err := recipe.build()
	if err != nil {
		return nil, err
	}
	digest, err := content.Digest()
	if err != nil {
		return nil, fmt.Errorf("computing the image's digest: %w", err)
	}
	reference, err := name.NewDigest(r.Host + "/" + repository + "@" + digest.String())
	return &Image{Reference: reference, content: content}, err
}

func (recipe Recipe) build() (imageOrIndex, error) {
	image := empty.Image
	for _, files := range recipe.Layers {
		layer, err := buildLayer(files, recipe.Contents, cmp.Or(recipe.Compression, compression.GZip))
		if err != nil {
			return nil, err
		}
		image, err = mutate.AppendLayers(image, layer)
		if err != nil {
			return nil, fmt.Errorf("adding a layer: %w", err)
		}
	}
	if recipe.Index == "" {
		return image, nil
	}
	mediaType, known := indexTypes[recipe.Index]
	if !known {
		return nil, fmt.Errorf("unknown index %q: choose docker or oci", recipe.Index)
	}
	platform := &v1.Platform{OS: "linux", Architecture: cmp.Or(recipe.Architecture, runtime.GOARCH)}
	entry := mutate.IndexAddendum{Add: image, Descriptor: v1.Descriptor{Platform: platform}}
	index := mutate.IndexMediaType(empty.Index, mediaType)
	return mutate.AppendManifests(index, entry), nil
}

func buildLayer(files []string, contents map[string]string, algorithm compression.Compression) (v1.Layer, error) {
	if algorithm != compression.GZip && algorithm != compression.ZStd {
		return nil, fmt.Errorf("unknown compression %q: choose gzip or zstd", algorithm)
	}
	var archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	for _, file := range files {
		err := writer.WriteHeader(&tar.Header{Name: file, Mode: 0o644, Size: int64(len(contents[file]))})
		if err != nil {
			return nil, err
		}
		_, err = io.WriteString(writer, contents[file])
		if err != nil {
			return nil, err
		}
	}
	err := writer.Close()
	if err != nil {
		return nil, err
	}
	return tarball.LayerFromOpener(func() (io.ReadCloser, error) {
		return io.NopCloser(bytes.NewReader(archive.Bytes())), nil
	}, tarball.WithCompression(algorithm))
}

// Push uploads an image, under the tag "latest" as well as its digest.
func (r *Registry) Push(ctx context.Context, image *Image) error {
	return remote.Push(image.Reference.Context().Tag("latest"), image.content, r.Options(ctx)...)
}
