package check

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/odhsim/odhsim/scenarios/fieldpath"
	"github.com/odhsim/odhsim/scenarios/schemas"
	"github.com/odhsim/odhsim/sim/manifest"
)

// buildOverlays builds each folder that no other one builds on, or that was named, and returns the files that were read.
func buildOverlays(folders, named []string) (inputs []Input, used map[string]bool, err error) {
	used, builtOn := map[string]bool{}, map[string]bool{}
	builds := map[string]*build{}
	for _, folder := range folders {
		builds[folder] = &build{FileSystem: filesys.MakeFsOnDisk(), folder: folder, root: canonical(folder)}
		builds[folder].run()
		for _, file := range builds[folder].files {
			if used[file] = true; isKustomization(file) && filepath.Dir(file) != builds[folder].root {
				builtOn[filepath.Dir(file)] = true
			}
		}
	}
	for _, folder := range slices.Sorted(maps.Keys(builds)) {
		b := builds[folder]
		wanted := slices.ContainsFunc(named, func(path string) bool {
			return filepath.Clean(path) == folder || isKustomization(path) && filepath.Dir(path) == folder
		})
		switch {
		case !wanted && (builtOn[b.root] || b.component):
		case b.component:
			return nil, nil, fmt.Errorf("%s is a kustomize component: name an overlay that uses it", folder)
		case b.err != nil:
			return nil, nil, b.err
		default:
			inputs = append(inputs, b.input)
		}
	}
	return inputs, used, nil
}

// A build is one run of kustomize. As its file system, it sees each file first and holds it to our limits.
type build struct {
	filesys.FileSystem
	folder, root string

	input         Input
	kustomization string
	files         []string
	component     bool
	err           error
}

func (b *build) run() {
	b.input.Name = b.folder
	resources, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(b, b.root)
	var text []byte
	if err == nil {
		text, err = resources.AsYaml()
	}
	if err == nil {
		b.input.Objects, err = manifest.Objects(b.kustomization, text)
	}
	// kustomize replaces an error in reading with its own guess.
	if err != nil {
		b.err = cmp.Or(b.err, fmt.Errorf("%s: %w", cmp.Or(b.kustomization, b.folder), err))
	} else {
		b.err = nil
	}
}

func (b *build) ReadFile(path string) ([]byte, error) {
	relative, _ := filepath.Rel(b.root, path)
	shown := filepath.Join(b.folder, relative)
	data, err := manifest.ReadFile(path)
	if missing(err) || b.IsDir(path) {
		return nil, err
	}
	if b.files = append(b.files, path); err == nil {
		err = b.inspect(shown, data)
	}
	if err != nil {
		b.err = cmp.Or(b.err, err)
		return nil, err
	}
	return data, nil
}

func (b *build) inspect(file string, data []byte) error {
	objects, others, err := manifest.Split(file, data)
	// A generator's file may be any text; kustomize complains itself if it needed YAML.
	if syntax := new(manifest.Error); errors.As(err, &syntax) && !isKustomization(file) && !syntax.Parsed {
		b.err = cmp.Or(b.err, err)
		return nil
	} else if err != nil {
		return err
	}
	for _, obj := range objects {
		if isKustomization(file) || obj.GetAPIVersion() == "builtin" {
			b.component = b.component || b.kustomization == "" && obj.GetKind() == types.ComponentKind
			others = append(others, obj.Source)
		}
	}
	b.input.fragments, b.kustomization = append(b.input.fragments, objects...), cmp.Or(b.kustomization, file)
	for _, document := range others {
		if value, _ := document.Value(); isKustomization(file) || document.Has("kind") {
			if path, address := remoteIn(value, nil, false); address != "" {
				return document.Errorf(path, "%q is remote, and odhsim fetches nothing: use a local copy, or pipe in the output of kustomize build", address)
			}
		}
	}
	return nil
}

var (
	remote      = regexp.MustCompile(`(?i)^([\w.-]+=)?([a-z]+://|git::|[\w-]+@|github\.com[/:])`)
	pluginLists = []string{"generators", "transformers", "validators"}
	pathFields  = append([]string{"resources", "bases", "components", "crds", "configurations", "patchesStrategicMerge", "path", "paths", "files", "envs", "env", "targetFilePath"}, pluginLists...)
)

// remoteIn finds a file name that kustomize would download or clone.
func remoteIn(value any, path fieldpath.Path, isFile bool) (fieldpath.Path, string) {
	text, _ := value.(string)
	if isFile && remote.MatchString(text) {
		return path, text
	}
	if len(path) == 2 && slices.Contains(pluginLists, path[0]) && strings.Contains(text, "kind") {
		inline, _, _ := manifest.Split("", []byte(text))
		for _, plugin := range inline {
			if _, address := remoteIn(plugin.Object, nil, false); address != "" {
				return path, address
			}
		}
	}
	_, isList := value.([]any)
	for _, key := range schemas.Keys(value) {
		if at, address := remoteIn(fieldpath.Path{key}.In(value), path.Child(key), isList && isFile || slices.Contains(pathFields, key)); address != "" {
			return at, address
		}
	}
	return nil, ""
}
