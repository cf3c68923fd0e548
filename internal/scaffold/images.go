package scaffold

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/image"
	"github.com/odhsim/odhsim/internal/target"
)

// usualContainer is what kubebuilder calls an operator's container, and where the platform looks for a module's.
const usualContainer = "manager"

// A container is one that the manifests deploy.
type container struct {
	corev1.Container
	deployment string
}

// A program is a binary or an archive as the user gave it.
type program struct {
	// image is empty if it is to be found.
	image, path string
	isBinary    bool
}

func (d *draft) addImages() error {
	programs, err := d.programs()
	if err != nil {
		return err
	}
	containers, err := d.containers()
	if err != nil {
		return err
	}
	for i := range programs {
		if programs[i].image == "" {
			programs[i].image, err = imageOfOperator(containers, programs)
		}
		if err != nil {
			return err
		}
		d.addImage(programs[i], containers)
	}
	if d.file.Name == "" {
		return fmt.Errorf("no Deployment names one of these images: they name %s", strings.Join(target.ImagesOf(d.objects), ", "))
	}
	return nil
}

func (d *draft) programs() ([]program, error) {
	var programs []program
	for i, given := range slices.Concat(d.Binaries, d.Archives) {
		p := program{path: given, isBinary: i < len(d.Binaries)}
		_, err := os.Stat(given)
		name, path, named := strings.Cut(given, "=")
		if err != nil && named {
			p.image = name
			p.path = path
			_, err = os.Stat(path)
		}
		if err != nil {
			return nil, err
		}
		programs = append(programs, p)
	}
	if len(programs) == 0 {
		return nil, errors.New("give the operator's binary with --binary, or its image with --archive")
	}
	for _, folder := range d.Folders {
		if !strings.HasPrefix(folder, "/") || !strings.Contains(folder, "=") {
			return nil, fmt.Errorf("--folder %q must be a place in the image and a path here, as in /opt/manifests=manifests", folder)
		}
	}
	return programs, nil
}

func (d *draft) containers() ([]container, error) {
	var all []container
	for _, obj := range d.objects {
		if obj.GroupVersionKind() != api.Deployment {
			continue
		}
		for _, written := range target.Containers(obj.Unstructured) {
			c := container{deployment: obj.GetName()}
			if err := api.Reshape(written, &c.Container); err != nil {
				return nil, obj.Source.Errorf(nil, "reading a container of Deployment %s: %v", obj.GetName(), err)
			}
			all = append(all, c)
		}
	}
	return all, nil
}

// withoutVersion returns the name that stands for every tag and digest of an image.
func withoutVersion(name string) string {
	name, _, _ = strings.Cut(name, "@")
	colon := strings.LastIndex(name, ":")
	if colon > strings.LastIndex(name, "/") {
		return name[:colon]
	}
	return name
}

// imageOfOperator chooses among the images that no program has yet: the only one, or the only one of a manager.
func imageOfOperator(containers []container, programs []program) (string, error) {
	var free, ofManagers []string
	for _, c := range containers {
		name := withoutVersion(c.Image)
		if slices.ContainsFunc(programs, func(p program) bool { return withoutVersion(p.image) == name }) {
			continue
		}
		if !slices.Contains(free, name) {
			free = append(free, name)
		}
		if c.Name == usualContainer && !slices.Contains(ofManagers, name) {
			ofManagers = append(ofManagers, name)
		}
	}
	unnamed := slices.DeleteFunc(slices.Clone(programs), func(p program) bool { return p.image != "" })
	if len(ofManagers) == 1 {
		free = ofManagers
	}
	if len(free) != 1 || len(unnamed) > 1 {
		const ambiguous = "it is not clear which image %s is for: write NAME=%[1]s, where the manifests leave [%s] for NAME"
		return "", fmt.Errorf(ambiguous, unnamed[0].path, strings.Join(free, ", "))
	}
	if err := image.CheckName(free[0]); err != nil {
		return "", fmt.Errorf("the manifests have %q for the operator's image: put a name there, as kustomize edit set image does", free[0])
	}
	return free[0], nil
}

func (d *draft) addImage(p program, containers []container) {
	added := target.Image{Name: p.image, Archive: d.asWritten(p.path)}
	if p.isBinary {
		added = target.Image{Name: p.image, Binary: d.asWritten(p.path)}
	}
	runsIt := func(c container) bool { return withoutVersion(c.Image) == withoutVersion(p.image) }
	index := slices.IndexFunc(containers, runsIt)
	// An image that no Deployment names is for something that the operator deploys later.
	if index >= 0 {
		d.file.Name = cmp.Or(d.file.Name, strings.TrimSuffix(containers[index].deployment, "-controller-manager"))
		d.addGivenFolders(&added)
	}
	if index >= 0 && p.isBinary {
		d.layOut(&added, p.path, containers[index])
	}
	d.file.Images = append(d.file.Images, added)
}

func (d *draft) addGivenFolders(to *target.Image) {
	to.Folders = map[string]string{}
	for _, folder := range d.Folders {
		place, path, _ := strings.Cut(folder, "=")
		to.Folders[place] = d.asWritten(path)
	}
}
