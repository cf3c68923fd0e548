package image

import (
	"github.com/google/go-containerregistry/pkg/name"
)

// CheckName returns an error for a text that cannot be the name of an image.
func CheckName(text string) error {
	_, err := parse(text)
	return err
}

// parse leaves the identifier empty if the text has neither a tag nor a digest.
func parse(text string) (name.Reference, error) {
	return name.ParseReference(text, name.WithDefaultTag(""))
}

// Find returns the image for what a container names, or nil. One whose name has no tag or digest stands for all of them, and
// one that has the same tag or digest comes first.
func Find(images []*Image, named string) *Image {
	wanted, err := name.ParseReference(named)
	if err != nil {
		return nil
	}
	var anyVersion *Image
	for _, candidate := range images {
		given, err := parse(candidate.Name)
		if err != nil || given.Context().Name() != wanted.Context().Name() {
			continue
		}
		switch given.Identifier() {
		case wanted.Identifier():
			return candidate
		case "":
			anyVersion = candidate
		}
	}
	return anyVersion
}
