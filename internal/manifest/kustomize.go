package manifest

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
)

// IsKustomization reports whether a file has one of the names that kustomize looks for.
func IsKustomization(file string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(file))
}

// KustomizationAt returns the kustomization that path names, itself or as its folder, or "" if it names none.
func KustomizationAt(path string) string {
	if IsKustomization(path) {
		return path
	}
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		file := filepath.Join(path, name)
		_, err := os.Stat(file)
		if err == nil {
			return file
		}
	}
	return ""
}

// Build is Load, except that it builds each path that is a kustomization. It fetches nothing.
func Build(paths ...string) ([]Object, error) {
	var all []Object
	for _, path := range paths {
		objects, err := buildOne(path)
		if err != nil {
			return nil, err
		}
		all = append(all, objects...)
	}
	return all, nil
}

func buildOne(path string) ([]Object, error) {
	kustomization := KustomizationAt(path)
	if kustomization == "" {
		return loadUnlessChart(path)
	}
	// kustomize would take some relative paths for the addresses of repositories.
	root, err := filepath.Abs(filepath.Dir(kustomization))
	if err != nil {
		return nil, err
	}
	disk := &screenedDisk{FileSystem: filesys.MakeFsOnDisk()}
	objects, err := Kustomize(disk, root, types.LoadRestrictionsRootOnly)
	// kustomize replaces an error in reading with its own guess.
	if err != nil && disk.withheld != nil {
		return nil, disk.withheld
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", kustomization, err)
	}
	for i := range objects {
		// The lines of kustomize's output are in no file.
		objects[i].Source = Document{File: kustomization}
	}
	return objects, nil
}

func loadUnlessChart(path string) ([]Object, error) {
	_, err := os.Stat(filepath.Join(path, "Chart.yaml"))
	if err == nil {
		return nil, &Error{File: path, Message: "this is a Helm chart: give the output of helm template --include-crds"}
	}
	return Load(path)
}

// Kustomize builds the kustomization in the folder root. files must pass each file that it reads through ScreenFile.
func Kustomize(files filesys.FileSystem, root string, restrictions types.LoadRestrictions) ([]Object, error) {
	options := krusty.MakeDefaultOptions()
	options.LoadRestrictions = restrictions
	resources, err := krusty.MakeKustomizer(options).Run(files, root)
	if err != nil {
		return nil, err
	}
	text, err := resources.AsYaml()
	if err != nil {
		return nil, err
	}
	return Objects("its output", text)
}

// A screenedDisk gives kustomize only the files that are within our limits, and that name nothing remote.
type screenedDisk struct {
	filesys.FileSystem
	// withheld is why kustomize was not given a file.
	withheld error
}

// ReadFile is how kustomize reads every file.
func (d *screenedDisk) ReadFile(path string) ([]byte, error) {
	data, err := ReadFile(path)
	// kustomize tries each name as a file first.
	if errors.Is(err, fs.ErrNotExist) || d.IsDir(path) {
		return nil, err
	}
	if err == nil {
		err = screenData(path, data)
	}
	if err != nil {
		d.withheld = err
		return nil, err
	}
	return data, nil
}

func screenData(file string, data []byte) error {
	objects, others, err := Split(file, data)
	if err == nil {
		return ScreenFile(file, objects, others)
	}
	// A generator's file may be any text.
	fault, _ := errors.AsType[*Error](err)
	mayBeText := fault != nil && (!fault.Parsed || fault.Quantity)
	if mayBeText && !IsKustomization(file) && !MayConfigurePlugin(data) {
		return nil
	}
	return err
}
