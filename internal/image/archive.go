package image

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/partial"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
)

// The most that an archive, or the image in it, may unpack to.
const (
	mostBytes = 16 << 30
	mostFiles = 1_000_000
)

var thisPlatform = v1.Platform{OS: "linux", Architecture: runtime.GOARCH}

// Open reads an OCI layout, as a folder or a tar file, or what docker save or podman save wrote. A tar file is unpacked in
// scratch, which must stay for as long as the image is in use.
func Open(archive, scratch string) (v1.Image, error) {
	opened, err := open(archive, scratch)
	if err != nil {
		return nil, fmt.Errorf("reading %s as an OCI layout, or the uncompressed output of podman save: %w", archive, err)
	}
	return opened, nil
}

func open(archive, scratch string) (v1.Image, error) {
	file, err := os.Open(archive)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if info.IsDir() {
		return fromLayout(archive)
	}
	if err := untar(file, scratch); err != nil {
		return nil, err
	}
	if _, err := os.Stat(filepath.Join(scratch, "oci-layout")); err == nil {
		return fromLayout(scratch)
	}
	return tarball.ImageFromPath(archive, nil)
}

func fromLayout(dir string) (v1.Image, error) {
	index, err := layout.ImageIndexFromPath(dir)
	if err != nil {
		return nil, err
	}
	images, err := imagesForThisMachine(index)
	if err != nil {
		return nil, err
	}
	if len(images) != 1 {
		return nil, fmt.Errorf("it holds %d images for %s, and must hold one", len(images), &thisPlatform)
	}
	return images[0], nil
}

// imagesForThisMachine looks into nested indexes too. An image with two tags is listed twice, and counts once.
func imagesForThisMachine(top v1.ImageIndex) ([]v1.Image, error) {
	fits := func(listed v1.Descriptor) bool {
		return listed.Platform == nil || listed.Platform.Satisfies(thisPlatform)
	}
	var images []v1.Image
	seen := map[v1.Hash]bool{}
	for waiting := []v1.ImageIndex{top}; len(waiting) > 0; waiting = waiting[1:] {
		index := waiting[0]
		entries, err := partial.FindManifests(index, fits)
		if err != nil {
			return nil, err
		}
		for _, listed := range entries {
			if seen[listed.Digest] {
				continue
			}
			seen[listed.Digest] = true
			if listed.MediaType.IsIndex() {
				var nested v1.ImageIndex
				nested, err = index.ImageIndex(listed.Digest)
				waiting = append(waiting, nested)
			} else {
				var found v1.Image
				found, err = index.Image(listed.Digest)
				images = append(images, found)
			}
			if err != nil {
				return nil, err
			}
		}
	}
	return images, nil
}

// Unpack writes an image's files into dir. Nothing can be written outside it, whatever names and links the image has.
func Unpack(opened v1.Image, dir string) error {
	files := mutate.Extract(opened)
	defer files.Close()
	if err := untar(files, dir); err != nil {
		return err
	}
	// A damaged layer shows only at the end of the stream.
	_, err := io.Copy(io.Discard, files)
	return err
}

// untar leaves out owners and devices, which only root could make.
func untar(from io.Reader, dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	entries := tar.NewReader(from)
	var hardLinks []*tar.Header
	var size int64
	for count := 1; ; count++ {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return err
		}
		size += min(header.Size, mostBytes+1)
		if size > mostBytes || count > mostFiles {
			return fmt.Errorf("it holds more than %d GiB or %d files", mostBytes>>30, mostFiles)
		}
		if header.Typeflag == tar.TypeLink {
			hardLinks = append(hardLinks, header)
		}
		if err := writeEntry(root, header, entries); err != nil {
			return err
		}
	}
	// The upper layers come first, so a link may come before its file.
	for _, link := range hardLinks {
		if err := root.Link(inside(link.Linkname), inside(link.Name)); err != nil {
			return err
		}
	}
	return nil
}

func writeEntry(root *os.Root, header *tar.Header, content io.Reader) error {
	name := inside(header.Name)
	if err := root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	switch header.Typeflag {
	case tar.TypeDir:
		return root.MkdirAll(name, 0o755)
	case tar.TypeSymlink:
		return root.Symlink(header.Linkname, name)
	case tar.TypeReg:
		return writeFile(root, name, header.FileInfo().Mode(), content)
	}
	return nil
}

// inside turns a path of the image into one that is relative to its root.
func inside(name string) string { return path.Join(".", path.Clean("/"+name)) }

// writeFile replaces what is there, and does not follow it if it is a link. The owner can always read and write the result.
func writeFile(root *os.Root, name string, mode fs.FileMode, content io.Reader) error {
	_ = root.Remove(name)
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode.Perm()|0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}
