package check

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"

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
			if path, fault := screen(value, nil, ""); fault != nil {
				return document.Errorf(path, "%v", fault)
			}
		}
	}
	return nil
}

var (
	remote = regexp.MustCompile(`(?i)^([\w.-]+=)?([a-z]+://|git::|[\w-]+@|github\.com[/:])`)
	// kustomize reads its keys without regard to case. These name files, and these may hold YAML as text.
	fileKey   = regexp.MustCompile(`(?i)^(resources|bases|components|crds|configurations|patches|patchesStrategicMerge|paths?|files|envs?|targetFilePath|generators|transformers|validators)$`)
	inlineKey = regexp.MustCompile(`(?i)^(patch|patches|jsonOp|patchesStrategicMerge|generators|transformers|validators)$`)
)

// screen finds a file name that kustomize would download or clone, or inline YAML that is past our limits.
func screen(value any, path fieldpath.Path, key string) (fieldpath.Path, error) {
	text, _ := value.(string)
	if fileKey.MatchString(key) && remote.MatchString(text) {
		return path, fmt.Errorf("%q is remote, and odhsim fetches nothing: use a local copy, or pipe in the output of kustomize build", text)
	}
	if text != "" && inlineKey.MatchString(key) {
		inline, _, err := manifest.Split("the inline YAML", []byte(text))
		if fault := new(manifest.Error); errors.As(err, &fault) && fault.Parsed {
			return path, err
		}
		for _, plugin := range inline {
			if _, err := screen(plugin.Object, nil, ""); err != nil && plugin.GetAPIVersion() == "builtin" {
				return path, err
			}
		}
	}
	_, isList := value.([]any)
	for _, inner := range schemas.Keys(value) {
		if !isList {
			key = inner
		}
		if at, err := screen(fieldpath.Path{inner}.In(value), path.Child(inner), key); err != nil {
			return at, err
		}
	}
	return nil, nil
}
