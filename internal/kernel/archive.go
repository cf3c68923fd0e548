package kernel

import (
	"archive/tar"
	"cmp"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"

	kmm "github.com/odhsim/odhsim/internal/api/kmm/v1beta1"
	"github.com/odhsim/odhsim/internal/image"
	"github.com/odhsim/odhsim/internal/workspace"
)

// A fileIndex holds what matters of an image's files, once all its layers are applied. No path has a slash in front.
type fileIndex struct {
	// modules are the kernel modules.
	modules []string
	// links holds the target of each symbolic link.
	links map[string]string
}

// moduleFile matches the name of a kernel module, which may be compressed.
var moduleFile = regexp.MustCompile(`^(.+)\.ko(\.(xz|gz|zst))?$`)

func indexArchive(archive string) (*fileIndex, error) {
	scratch, err := workspace.New()
	if err != nil {
		return nil, err
	}
	defer func() { _ = scratch.Close() }()
	opened, err := image.Open(archive, scratch.Path("archive"))
	if err != nil {
		return nil, err
	}
	return indexImage(opened)
}

func indexImage(opened v1.Image) (*fileIndex, error) {
	files := mutate.Extract(opened)
	defer files.Close()
	index := &fileIndex{links: map[string]string{}}
	entries := tar.NewReader(files)
	for {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			// A layer that cannot be read shows only after the end of the archive.
			_, err = io.Copy(io.Discard, files)
			return index, err
		}
		if err != nil {
			return nil, fmt.Errorf("reading its layers: %w", err)
		}
		file := fromRoot(header.Name)
		if header.Typeflag == tar.TypeSymlink {
			index.links[file] = header.Linkname
		}
		if header.Typeflag != tar.TypeDir && moduleFile.MatchString(path.Base(file)) {
			index.modules = append(index.modules, file)
		}
	}
}

func fromRoot(file string) string { return strings.TrimPrefix(path.Join("/", file), "/") }

// moduleFolder is where KMM has modprobe look.
func moduleFolder(modprobe kmm.Modprobe, kernel string) string {
	return fromRoot(path.Join(cmp.Or(modprobe.DirName, "/opt"), "lib/modules", kernel))
}

// findModule returns a module's file anywhere below a folder, or "". With no name, any module will do.
func (x *fileIndex) findModule(folder, name string) string {
	// modprobe takes a hyphen and an underscore for the same.
	spell := strings.NewReplacer("-", "_").Replace
	below := x.resolve(folder) + "/"
	for _, file := range x.modules {
		fileName := moduleFile.FindStringSubmatch(path.Base(file))[1]
		if strings.HasPrefix(file, below) && (name == "" || spell(fileName) == spell(name)) {
			return file
		}
	}
	return ""
}

// mostLinks is how many symbolic links Linux follows in one path.
const mostLinks = 40

// resolve follows the links in a folder's path. One image often serves several kernels by a link for each.
func (x *fileIndex) resolve(folder string) string {
	resolved := ""
	rest := strings.Split(folder, "/")
	followed := 0
	for len(rest) > 0 {
		next := fromRoot(path.Join(resolved, rest[0]))
		rest = rest[1:]
		target, isLink := x.links[next]
		if !isLink || followed == mostLinks {
			resolved = next
			continue
		}
		followed++
		if path.IsAbs(target) {
			resolved = ""
		}
		rest = append(strings.Split(target, "/"), rest...)
	}
	return resolved
}
