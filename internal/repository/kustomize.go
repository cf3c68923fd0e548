package repository

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/odhsim/odhsim/internal/manifest"
)

// A build is one run of kustomize. As its file system, it sees each file first and holds it to our limits.
type build struct {
	filesys.FileSystem
	// folder is as the user wrote it, and root is its canonical path.
	folder, root string

	input  Cluster
	origin origin
	// kustomization is the folder's own, and files are all that were read.
	kustomization string
	files         []string
	component     bool
	cycle         *cycle
	err           error

	// withheld is why kustomize was not given a file.
	withheld error
	// doubts are faults in files that kustomize was given all the same, since a generator's file may be any text.
	doubts []*manifest.Error
}

func runBuild(folder string) *build {
	b := &build{FileSystem: filesys.MakeFsOnDisk(), folder: folder, root: canonical(folder), input: Cluster{Name: folder}}
	err := b.run()
	if err == nil {
		return b
	}
	b.err = b.explain(err)
	if strings.Contains(err.Error(), "cycle detected") {
		b.cycle = findCycle(folder)
	}
	if b.cycle != nil {
		b.files = append(b.files, b.cycle.files...)
	}
	return b
}

func (b *build) run() error {
	var err error
	b.input.Objects, err = manifest.Kustomize(b, b.root)
	b.input.origins = map[*unstructured.Unstructured]*origin{}
	for i, obj := range b.input.Objects {
		b.input.origins[obj.Unstructured] = &b.origin
		b.input.Objects[i].Source.File = b.kustomization
	}
	return err
}

// yamlComplaint matches kustomize's errors about a file's syntax.
var yamlComplaint = regexp.MustCompile(`YAML| yaml: |unable to parse`)

// explain prefers what we know of a file, since kustomize replaces an error in reading with its own guess.
func (b *build) explain(err error) error {
	if b.withheld != nil {
		return b.withheld
	}
	inOutput, _ := errors.AsType[*manifest.Error](err)
	aboutYAML := yamlComplaint.MatchString(err.Error())
	for _, doubt := range b.doubts {
		sameFault := inOutput != nil && inOutput.Message == doubt.Message
		sameFile := !doubt.Quantity && aboutYAML && strings.Contains(err.Error(), filepath.Base(doubt.File))
		if sameFault || sameFile {
			return doubt
		}
	}
	return fmt.Errorf("%s: %w", cmp.Or(b.kustomization, b.folder), err)
}

// ReadFile is how kustomize reads every file.
func (b *build) ReadFile(path string) ([]byte, error) {
	data, err := manifest.ReadFile(path)
	// kustomize tries each name as a file first.
	if errors.Is(err, fs.ErrNotExist) || b.IsDir(path) {
		return nil, err
	}
	b.files = append(b.files, path)
	if err == nil {
		relative, _ := filepath.Rel(b.root, path)
		err = b.inspect(filepath.Join(b.folder, relative), data)
	}
	if err != nil {
		b.withheld = cmp.Or(b.withheld, err)
		return nil, err
	}
	return data, nil
}

// inspect keeps a file's objects, for their lines, and returns an error if kustomize must not have the file.
func (b *build) inspect(file string, data []byte) error {
	objects, others, err := manifest.Split(file, data)
	fault, _ := errors.AsType[*manifest.Error](err)
	if fault != nil && !isKustomization(file) && (!fault.Parsed || fault.Quantity) {
		// A plugin's configuration must not get past the screen because of a fault beside it.
		if manifest.MayConfigurePlugin(data) {
			return fault
		}
		b.doubts = append(b.doubts, fault)
		return nil
	}
	if err != nil {
		return err
	}
	if b.kustomization == "" {
		b.kustomization = file
		b.component = slices.ContainsFunc(objects, func(obj manifest.Object) bool { return obj.GetKind() == types.ComponentKind })
	}
	b.origin.fragments = append(b.origin.fragments, objects...)
	return manifest.ScreenFile(file, objects, others)
}
