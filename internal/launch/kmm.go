package launch

import (
	"fmt"
	"slices"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/release"
	"github.com/odhsim/odhsim/internal/target"
)

// kmm returns the release of KMM that the options name. A target that is itself KMM has its own.
func (o Options) kmm(file *target.File) (*release.KMM, error) {
	named, err := release.KMMNamed(o.KMM)
	version := ownKMMVersion(file)
	if err != nil || version == "" {
		return named, err
	}
	own := release.KMMFor(version)
	if o.KMM != "" && named != own {
		return nil, fmt.Errorf("%s is KMM %s, so it is compared with %s, not %s", file.Path, version, own.Name, named.Name)
	}
	return own, nil
}

// ownKMMVersion is empty if the file does not say. In one that implements the platform too, the release is the platform's.
func ownKMMVersion(file *target.File) string {
	isOnlyKMM := slices.Contains(file.Implements, api.ProjectKMM) && !slices.Contains(file.Implements, api.ProjectODH)
	if file.KMMRelease == "" && isOnlyKMM {
		return file.Release
	}
	return file.KMMRelease
}

// BringsKMM reports whether KMM is a target's or an existing cluster's own, and not the reference.
func (o Options) BringsKMM() (bool, error) {
	file, err := o.targetFile()
	if err != nil {
		return false, err
	}
	return file.Cluster != nil || slices.Contains(file.Implements, api.ProjectKMM), nil
}
