package target

import (
	"maps"
	"path"
	"slices"
	"strconv"

	"github.com/odhsim/odhsim/internal/image"
)

// An Image says what runs in the containers that name it: an archive, or else a binary with its folders.
type Image struct {
	Name    string `yaml:"name"`
	Archive string `yaml:"archive,omitempty"`
	Binary  string `yaml:"binary,omitempty"`
	// At is the binary's path in the image.
	At string `yaml:"at,omitempty"`
	// Folders maps paths in the image to folders or files of this machine.
	Folders map[string]string `yaml:"folders,omitempty"`
	Env     map[string]string `yaml:"env,omitempty"`
}

// Source returns the image with its variables filled in.
func (i Image) Source() image.Source {
	asProgram := Program{Env: i.Env}
	// Load has checked that the variables are set.
	_, env, _ := asProgram.expand(nil)
	slices.Sort(env)
	return image.Source{
		Name:    i.Name,
		Archive: i.Archive,
		Binary:  i.Binary,
		At:      i.At,
		Folders: i.Folders,
		Env:     env,
		Secrets: asProgram.secrets(nil),
	}
}

// loadImages checks the file's images, and makes their paths absolute.
func (f *File) loadImages() error {
	for i := range f.Images {
		if err := f.checkImage(i); err != nil {
			return err
		}
		if err := f.resolveImage(i); err != nil {
			return err
		}
	}
	return nil
}

func (f *File) checkImage(i int) error {
	given := f.Images[i]
	at := "images " + strconv.Itoa(i)
	badName := image.CheckName(given.Name)
	nameTaken := slices.ContainsFunc(f.Images[:i], func(other Image) bool { return other.Name == given.Name })
	_, _, badEnv := Program{Env: given.Env}.expand(nil)
	switch {
	case badName != nil:
		return f.ErrorAt(at+" name", "an image needs the name that pods call it by: %v", badName)
	case nameTaken:
		return f.ErrorAt(at+" name", "the image %s is given twice", given.Name)
	case (given.Archive == "") == (given.Binary == ""):
		return f.ErrorAt(at, "an image has either an archive or a binary")
	case given.Archive != "" && given.At != "":
		return f.ErrorAt(at+" at", "at is the place of a binary, and this image is an archive")
	case given.At != "" && !isBelowRoot(given.At):
		return f.ErrorAt(at+" at", "%q must be an absolute path in the image, such as /manager", given.At)
	case badEnv != nil:
		return f.ErrorAt(at+" env", "%v", badEnv)
	}
	for _, inImage := range slices.Sorted(maps.Keys(given.Folders)) {
		if !isBelowRoot(inImage) {
			return f.ErrorAt(at+" folders "+inImage, "%q must be an absolute path in the image, such as /opt/manifests", inImage)
		}
	}
	return nil
}

func isBelowRoot(name string) bool { return path.IsAbs(name) && path.Clean(name) != "/" }

func (f *File) resolveImage(i int) error {
	given := &f.Images[i]
	index := strconv.Itoa(i)
	for _, inImage := range slices.Sorted(maps.Keys(given.Folders)) {
		source := given.Folders[inImage]
		if err := f.resolvePath(&source, "images", index, "folders", inImage); err != nil {
			return err
		}
		given.Folders[inImage] = source
	}
	if given.Archive != "" {
		return f.resolvePath(&given.Archive, "images", index, "archive")
	}
	return f.resolvePath(&given.Binary, "images", index, "binary")
}
