package kernel

import (
	"fmt"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
)

// A givenImage is one that the user says exists.
type givenImage struct {
	// written is the name as the user gave it, and fullName has the registry that it implies.
	written, fullName string
	// files is nil unless its archive was given.
	files *fileIndex
	used  bool
}

// fullNameOf returns "" for a text that is not an image's name with a tag or a digest.
func fullNameOf(text string) string {
	reference, err := name.ParseReference(text, name.WithDefaultTag(""))
	if err != nil || reference.Identifier() == "" || strings.HasPrefix(text, "/") {
		return ""
	}
	return reference.Name()
}

func isImageName(text string) bool { return fullNameOf(text) != "" }

func readImages(arguments []string) ([]*givenImage, error) {
	var images []*givenImage
	for _, argument := range arguments {
		written, archive, hasArchive := strings.Cut(argument, "=")
		given := &givenImage{written: written, fullName: fullNameOf(written)}
		if given.fullName == "" {
			return nil, fmt.Errorf("--image %s: give NAME:TAG for an image that exists, or NAME:TAG=ARCHIVE", argument)
		}
		if hasArchive {
			var err error
			given.files, err = indexArchive(archive)
			if err != nil {
				return nil, fmt.Errorf("--image %s: %w", argument, err)
			}
		}
		images = append(images, given)
	}
	return images, nil
}

// findImage returns nil if the user has said nothing of an image. An archive counts for more than a mere listing.
func (u *Upgrade) findImage(image string) *givenImage {
	var found *givenImage
	fullName := fullNameOf(image)
	for _, given := range u.images {
		if given.fullName != fullName {
			continue
		}
		given.used = true
		if found == nil || given.files != nil {
			found = given
		}
	}
	return found
}

// UnusedImages names those that no Module of any forecast so far has asked for.
func (u *Upgrade) UnusedImages() []string {
	var unused []string
	for _, given := range u.images {
		if !given.used {
			unused = append(unused, given.written)
		}
	}
	return unused
}
