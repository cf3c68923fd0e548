package pods

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	securejoin "github.com/cyphar/filepath-securejoin"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/odhsim/odhsim/internal/sandbox"
)

// arbitraryUser is a user ID like those that OpenShift gives to containers that ask for none.
const arbitraryUser = 1000650000

// A description is a container as the sandbox needs it, with the texts that must stay out of shared logs.
type description struct {
	sandbox.Container
	secrets []string
}

// describe reads all that the container needs, as it now is.
func (c *container) describe() (description, error) {
	variables, err := c.variables()
	if err != nil {
		return description{}, err
	}
	mounts, err := c.mounts(variables)
	if err != nil {
		return description{}, err
	}
	args := commandLine(c.Container, c.image.Config, variables)
	if len(args) == 0 {
		return description{}, errors.New("no command specified")
	}
	own := cmp.Or(c.SecurityContext, &corev1.SecurityContext{})
	shared := cmp.Or(c.pod.Spec.SecurityContext, &corev1.PodSecurityContext{})
	described := sandbox.Container{
		Image:    c.image.Root,
		Stage:    filepath.Join(c.pod.dir, "stage"),
		ReadOnly: own.ReadOnlyRootFilesystem != nil && *own.ReadOnlyRootFilesystem,
		Mounts:   mounts,
		Args:     args,
		Env:      environment(c.pod.hostname(), c.image.Config.Env, variables),
		Dir:      path.Join("/", cmp.Or(c.WorkingDir, c.image.Config.WorkingDir)),
		User:     int(*cmp.Or(own.RunAsUser, shared.RunAsUser, new(userOf(c.image.Config)))),
		Group:    int(*cmp.Or(own.RunAsGroup, shared.RunAsGroup, new(int64(0)))),
	}
	secrets := slices.Concat(c.image.Secrets, c.pod.inputs.secretValues())
	return description{Container: described, secrets: secrets}, os.MkdirAll(described.Stage, 0o700)
}

// commandLine follows Kubernetes: a command replaces the image's entrypoint and its arguments, and args only the arguments.
func commandLine(spec corev1.Container, config v1.Config, variables map[string]string) []string {
	var own []string
	for _, word := range slices.Concat(spec.Command, spec.Args) {
		own = append(own, expand(word, variables))
	}
	switch {
	case len(spec.Command) > 0:
		return own
	case len(spec.Args) > 0:
		return slices.Concat(config.Entrypoint, own)
	}
	return slices.Concat(config.Entrypoint, config.Cmd)
}

// userOf returns the image's user, if it has a number.
func userOf(config v1.Config) int64 {
	name, _, _ := strings.Cut(config.User, ":")
	number, err := strconv.ParseInt(name, 10, 32)
	if err != nil {
		return arbitraryUser
	}
	return number
}

func (c *container) mounts(variables map[string]string) ([]sandbox.Mount, error) {
	var mounts []sandbox.Mount
	for _, wanted := range c.VolumeMounts {
		i := slices.IndexFunc(c.pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == wanted.Name })
		if i < 0 {
			return nil, fmt.Errorf("cannot find volume %q to mount into container %q", wanted.Name, c.Name)
		}
		// Another container may have left a link in the volume, which must not lead out of it.
		source, err := securejoin.SecureJoin(c.pod.volumeDir(wanted.Name), cmp.Or(wanted.SubPath, expand(wanted.SubPathExpr, variables)))
		if err != nil {
			return nil, err
		}
		if _, err := os.Stat(source); err != nil {
			// The kubelet makes a folder for a path that the volume lacks.
			if err := os.MkdirAll(source, 0o755); err != nil {
				return nil, err
			}
		}
		readOnly := wanted.ReadOnly || projectionOf(c.pod.Spec.Volumes[i]) != nil
		mounts = append(mounts, sandbox.Mount{Source: source, Path: wanted.MountPath, ReadOnly: readOnly})
	}
	return mounts, nil
}
