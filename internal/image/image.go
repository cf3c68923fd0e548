// Package image turns what a user gives for a container image, an archive or a binary, into a folder that a program can run in.
package image

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"
)

// A Source is an image as a target file gives it. It has an Archive or a Binary.
type Source struct {
	Name    string
	Archive string
	Binary  string
	// At is the binary's path in the image. By default it is in the root, under its own name.
	At string
	// Folders maps paths in the image to folders or files of this machine.
	Folders map[string]string
	// Env is added to the image's own. Secrets are texts that must stay out of logs.
	Env, Secrets []string
}

// An Image is ready to run.
type Image struct {
	Source
	// Root is the folder that holds its files.
	Root   string
	Config v1.Config
	// Digest is that of an archive's manifest. An image that has a binary or folders has a hash of all its files instead.
	Digest string
}

// Prepare lays an image out in dir, which must be private. It only reads what the source names.
func Prepare(source Source, dir string) (*Image, error) {
	prepared := &Image{Source: source, Root: filepath.Join(dir, "root")}
	if err := os.MkdirAll(prepared.Root, 0o755); err != nil {
		return nil, err
	}
	if err := prepared.fill(filepath.Join(dir, "archive")); err != nil {
		return nil, fmt.Errorf("image %s: %w", source.Name, err)
	}
	prepared.Config.Env = append(prepared.Config.Env, source.Env...)
	return prepared, nil
}

func (i *Image) fill(scratch string) error {
	added := map[string]string{}
	maps.Copy(added, i.Folders)
	if i.Archive != "" {
		if err := i.unpackArchive(scratch); err != nil {
			return err
		}
	} else {
		if err := checkRunnable(i.Binary); err != nil {
			return err
		}
		entrypoint := cmp.Or(i.At, "/"+filepath.Base(i.Binary))
		i.Config.Entrypoint = []string{entrypoint}
		added[entrypoint] = i.Binary
	}
	if len(added) == 0 {
		return nil
	}
	return i.add(added)
}

func (i *Image) unpackArchive(scratch string) error {
	defer func() { _ = os.RemoveAll(scratch) }()
	opened, err := Open(i.Archive, scratch)
	if err != nil {
		return err
	}
	file, err := opened.ConfigFile()
	if err != nil {
		return fmt.Errorf("reading the configuration in %s: %w", i.Archive, err)
	}
	if platform := file.Platform(); platform != nil && !platform.Satisfies(thisPlatform) {
		return fmt.Errorf("%s is for %s, and this machine runs %s", i.Archive, platform, &thisPlatform)
	}
	digest, err := opened.Digest()
	if err != nil {
		return fmt.Errorf("reading %s: %w", i.Archive, err)
	}
	i.Config = file.Config
	i.Digest = digest.String()
	if err := Unpack(opened, i.Root); err != nil {
		return fmt.Errorf("unpacking %s: %w", i.Archive, err)
	}
	return nil
}

// add copies files and folders into the image. The digest is taken before their libraries come, since those are this machine's.
func (i *Image) add(sources map[string]string) error {
	root, err := os.OpenRoot(i.Root)
	if err != nil {
		return err
	}
	defer root.Close()
	places := slices.Sorted(maps.Keys(sources))
	for _, place := range places {
		if err := copyInto(root, place, sources[place]); err != nil {
			return fmt.Errorf("copying %s to %s: %w", sources[place], place, err)
		}
	}
	i.Digest, err = hashOf(root)
	if err != nil {
		return fmt.Errorf("hashing its files: %w", err)
	}
	for _, place := range places {
		if err := addLibraries(root, sources[place]); err != nil {
			return fmt.Errorf("finding the libraries of %s: %w", sources[place], err)
		}
	}
	return nil
}
