package driver

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"path"
	"runtime"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/odhsim/odhsim/internal/registry"
)

// Inaccessible is KMM's complaint about an image whose manifest it cannot get.
func (d *Driver) Inaccessible() error {
	return fmt.Errorf("image %s inaccessible or does not exists", d.ContainerImage)
}

// Layers returns the digests of the image's layers, last first.
func (d *Driver) Layers(ctx context.Context, reg *registry.Registry) ([]name.Digest, error) {
	reference, err := name.ParseReference(d.ContainerImage)
	if err != nil || !strings.ContainsAny(d.ContainerImage, ":@") {
		return nil, d.Inaccessible()
	}
	manifest, err := fetchManifest(ctx, reg, reference)
	if err == nil && strings.Contains(manifest.MediaType, "manifest.list") {
		manifest, err = followList(ctx, reg, reference.Context(), manifest)
	}
	if err != nil || manifest.MediaType == "" {
		return nil, d.Inaccessible()
	}
	var layers []name.Digest
	for _, layer := range slices.Backward(manifest.Layers) {
		layers = append(layers, reference.Context().Digest(layer.Digest.String()))
	}
	return layers, nil
}

// anyManifest is an image's manifest or a list of them.
type anyManifest struct {
	MediaType string          `json:"mediaType"`
	Layers    []v1.Descriptor `json:"layers"`
	Manifests []v1.Descriptor `json:"manifests"`
}

func fetchManifest(ctx context.Context, reg *registry.Registry, reference name.Reference) (anyManifest, error) {
	var manifest anyManifest
	descriptor, err := remote.Get(reference, reg.Options(ctx)...)
	if err != nil {
		return manifest, err
	}
	err = json.Unmarshal(descriptor.Manifest, &manifest)
	return manifest, err
}

func followList(ctx context.Context, reg *registry.Registry, repository name.Repository, list anyManifest) (anyManifest, error) {
	for _, entry := range list.Manifests {
		if entry.Platform != nil && entry.Platform.Architecture == runtime.GOARCH {
			return fetchManifest(ctx, reg, repository.Digest(entry.Digest.String()))
		}
	}
	return list, errors.New("no image for this architecture")
}

// Search looks through layers for the module's file, under exactly the name that KMM expects.
func (d *Driver) Search(ctx context.Context, reg *registry.Registry, layers []name.Digest) error {
	modprobe := d.Module.Spec.ModuleLoader.Container.Modprobe
	file := path.Join(strings.TrimPrefix(modprobe.DirName, "/"), "lib/modules", d.Kernel, modprobe.ModuleName+".ko")
	for _, layer := range layers {
		if layerHasFile(ctx, reg, layer, file) {
			return nil
		}
	}
	return fmt.Errorf("image %s does not contain kernel module for kernel %s on any layer", d.ContainerImage, d.Kernel)
}

// layerHasFile returns false for a layer that it cannot read. Like KMM, it reads only gzip.
func layerHasFile(ctx context.Context, reg *registry.Registry, digest name.Digest, file string) bool {
	layer, err := remote.Layer(digest, reg.Options(ctx)...)
	if err != nil {
		return false
	}
	blob, err := layer.Compressed()
	if err != nil {
		return false
	}
	defer blob.Close()
	archive, err := gzip.NewReader(blob)
	if err != nil {
		return false
	}
	entries := tar.NewReader(archive)
	for {
		header, err := entries.Next()
		if err != nil {
			return false
		}
		if header.Name == file {
			return true
		}
	}
}
