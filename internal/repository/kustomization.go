package repository

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/odhsim/odhsim/internal/manifest"
)

// A kustomization is one as it is written. Following these tells what builds on what, without building anything.
type kustomization struct {
	folder   string
	file     *file
	document manifest.Document
	fields   map[string]any
	// references are the files and folders that it names.
	references []reference
}

// A reference is a path in a kustomization.
type reference struct {
	// key is the field that lists it, and text is how it is written.
	key, text string
	path      string
	line      int
	isFolder  bool
}

var (
	inclusionKeys = []string{"resources", "bases", "components"}
	pluginKeys    = []string{"generators", "transformers", "validators"}
	generatorKeys = []string{"configMapGenerator", "secretGenerator"}
	// pathKeys list either paths, or mappings that have one.
	pathKeys = slices.Concat(inclusionKeys, pluginKeys,
		[]string{"patches", "patchesStrategicMerge", "patchesJson6902", "replacements", "configurations", "crds"})
)

// kustomization returns nil for a folder that has none.
func (t *tree) kustomization(folder string) *kustomization {
	key := canonical(folder)
	k, known := t.kustomizations[key]
	if known {
		return k
	}
	path := manifest.KustomizationAt(folder)
	if path != "" {
		k = parseKustomization(folder, t.file(path))
	}
	t.kustomizations[key] = k
	return k
}

func parseKustomization(folder string, f *file) *kustomization {
	k := &kustomization{folder: folder, file: f, document: manifest.Document{File: f.path}}
	switch {
	case len(f.objects) > 0:
		k.document = f.objects[0].Source
		k.fields = f.objects[0].Object
	case len(f.others) > 0:
		k.document = f.others[0]
		// It has been read once, so this cannot fail.
		value, _ := k.document.Value()
		k.fields = fieldsAt(value)
	}
	for _, key := range pathKeys {
		for i, entry := range listAt(k.fields, key) {
			k.addReference(key, i, textAt(entry)+textAt(entry, "path"))
		}
	}
	for _, key := range generatorKeys {
		for i, generator := range listAt(k.fields, key) {
			for _, source := range slices.Concat(listAt(generator, "files"), listAt(generator, "envs"), []any{valueAt(generator, "env")}) {
				k.addReference(key, i, sourcePath(textAt(source)))
			}
		}
	}
	return k
}

// sourcePath takes the key off a generator's "key=path".
func sourcePath(source string) string { return source[strings.Index(source, "=")+1:] }

func (k *kustomization) addReference(key string, index int, text string) {
	if text == "" || isInline(text) || manifest.IsRemote(text) {
		return
	}
	path := filepath.Join(k.folder, text)
	k.references = append(k.references, reference{key: key, text: text, path: path, line: k.line(key, index), isFolder: isFolder(path)})
}

// isInline tells YAML from a path, where a kustomization may hold either.
func isInline(text string) bool { return strings.Contains(text, "\n") || strings.Contains(text, ": ") }

func (k *kustomization) line(key string, index int) int {
	return k.document.Line(key, strconv.Itoa(index))
}

func (k *kustomization) isComponent() bool { return k.fields["kind"] == types.ComponentKind }

// reach returns a kustomization and all that it builds on, each once.
func (t *tree) reach(start *kustomization) []*kustomization {
	all := []*kustomization{start}
	seen := map[*kustomization]bool{start: true}
	for i := 0; i < len(all); i++ {
		for _, inner := range t.included(all[i]) {
			if !seen[inner] {
				seen[inner] = true
				all = append(all, inner)
			}
		}
	}
	return all
}

// included returns the kustomizations that one names itself.
func (t *tree) included(k *kustomization) []*kustomization {
	var all []*kustomization
	for _, ref := range k.references {
		if ref.isFolder && t.kustomization(ref.path) != nil {
			all = append(all, t.kustomization(ref.path))
		}
	}
	return all
}

// concernsPlatform reports whether an overlay's files hold or patch anything that gets a verdict.
func (t *tree) concernsPlatform(start *kustomization) bool {
	for _, k := range t.reach(start) {
		if platformText.Match(k.file.data) {
			return true
		}
		for _, ref := range k.references {
			if ref.isFolder || slices.Contains(generatorKeys, ref.key) {
				continue
			}
			f := t.file(ref.path)
			if t.WorthJudging(f.objects) || len(f.faults) > 0 && platformText.Match(f.data) {
				return true
			}
		}
	}
	return false
}
