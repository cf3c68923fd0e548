package pods

import (
	"crypto/rand"
	"io/fs"
	"os"
	"path"
	"strings"
)

// dataLink leads to the folder with a volume's current files. Programs that watch a volume know this name.
const dataLink = "..data"

// A volumeContent is the files of a volume, by their paths in it.
type volumeContent map[string]volumeFile

type volumeFile struct {
	text string
	mode fs.FileMode
}

func (c volumeContent) add(name, text string, mode int32) {
	c[name] = volumeFile{text: text, mode: fs.FileMode(mode)}
}

// replace changes all of a volume's files at once, with the kubelet's layout: each name is a link through dataLink.
func (c volumeContent) replace(dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	fresh := ".." + rand.Text()
	if err := c.write(root, fresh); err != nil {
		return err
	}
	stale, _ := root.Readlink(dataLink)
	if err := root.Symlink(fresh, dataLink+"_tmp"); err != nil {
		return err
	}
	if err := root.Rename(dataLink+"_tmp", dataLink); err != nil {
		return err
	}
	if err := c.link(root); err != nil {
		return err
	}
	if stale == "" {
		return nil
	}
	return root.RemoveAll(stale)
}

func (c volumeContent) write(root *os.Root, folder string) error {
	if err := root.Mkdir(folder, 0o755); err != nil {
		return err
	}
	for name, file := range c {
		place := path.Join(folder, name)
		if err := root.MkdirAll(path.Dir(place), 0o755); err != nil {
			return err
		}
		if err := root.WriteFile(place, []byte(file.text), 0o600); err != nil {
			return err
		}
		// The container's user owns the file here, so it gets what the mode gives to anyone.
		mode := file.mode.Perm()
		if err := root.Chmod(place, mode|(mode<<3|mode<<6)&0o700); err != nil {
			return err
		}
	}
	return nil
}

// link gives the volume a link for each of its topmost names, and removes those of names that have gone.
func (c volumeContent) link(root *os.Root) error {
	missing := map[string]bool{}
	for name := range c {
		topmost, _, _ := strings.Cut(path.Clean(name), "/")
		missing[topmost] = true
	}
	present, err := fs.ReadDir(root.FS(), ".")
	if err != nil {
		return err
	}
	for _, entry := range present {
		name := entry.Name()
		if entry.Type() == fs.ModeSymlink && name != dataLink && !missing[name] {
			if err := root.Remove(name); err != nil {
				return err
			}
		}
		delete(missing, name)
	}
	for name := range missing {
		if err := root.Symlink(path.Join(dataLink, name), name); err != nil {
			return err
		}
	}
	return nil
}
