package image

import (
	"io"
	"io/fs"
	"os"
	"path"
	"strings"

	"golang.org/x/mod/sumdb/dirhash"
)

// copyInto copies a file or a folder of this machine to a path of the image. Links inside a folder stay links, as with COPY.
func copyInto(root *os.Root, place, source string) error {
	place = inside(place)
	if err := root.MkdirAll(path.Dir(place), 0o755); err != nil {
		return err
	}
	info, err := os.Stat(source)
	if err != nil {
		return err
	}
	if !info.IsDir() {
		return copyFile(root, place, source)
	}
	return fs.WalkDir(os.DirFS(source), ".", func(name string, entry fs.DirEntry, err error) error {
		from := path.Join(source, name)
		to := path.Join(place, name)
		switch {
		case err != nil:
			return err
		case entry.IsDir():
			return root.MkdirAll(to, 0o755)
		case entry.Type() == fs.ModeSymlink:
			return copyLink(root, to, from)
		case entry.Type().IsRegular():
			return copyFile(root, to, from)
		}
		return nil
	})
}

func copyFile(root *os.Root, name, source string) error {
	file, err := os.Open(source)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	return writeFile(root, name, info.Mode(), file)
}

func copyLink(root *os.Root, name, source string) error {
	target, err := os.Readlink(source)
	if err != nil {
		return err
	}
	_ = root.Remove(name)
	return root.Symlink(target, name)
}

// hashOf hashes the names and contents of an image's files as go.sum does, with a link's target as its content.
func hashOf(root *os.Root) (string, error) {
	var names []string
	err := fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			names = append(names, name)
		}
		return err
	})
	if err != nil {
		return "", err
	}
	return dirhash.Hash1(names, func(name string) (io.ReadCloser, error) {
		if target, err := root.Readlink(name); err == nil {
			return io.NopCloser(strings.NewReader(target)), nil
		}
		return root.Open(name)
	})
}
