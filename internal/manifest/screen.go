package manifest

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"

	"github.com/odhsim/odhsim/internal/fieldpath"
)

// builtinPlugin is the apiVersion of the configuration of kustomize's own generators and transformers.
const builtinPlugin = "builtin"

var (
	builtinVersion = regexp.MustCompile(`apiVersion\W+` + builtinPlugin)
	remote         = regexp.MustCompile(`(?i)^([\w.-]+=)?([a-z]+://|git::|[\w-]+@|github\.com[/:])`)
	// fileKey matches the keys that name files. kustomize reads its keys without regard to case.
	fileKey = regexp.MustCompile(`(?i)^(resources|bases|components|crds|configurations|patches|patchesStrategicMerge|` +
		`paths?|files|envs?|targetFilePath|generators|transformers|validators)$`)
	// inlineKey matches the keys that may hold YAML as text.
	inlineKey = regexp.MustCompile(`(?i)^(patch|patches|jsonOp|patchesStrategicMerge|generators|transformers|validators)$`)
)

// IsRemote reports whether kustomize would download or clone what a kustomization names.
func IsRemote(path string) bool { return remote.MatchString(path) }

// MayConfigurePlugin reports whether a file that cannot be parsed might still give kustomize instructions.
func MayConfigurePlugin(data []byte) bool { return builtinVersion.Match(data) }

// ScreenFile refuses a file whose instructions would have kustomize fetch something, or read YAML that is past our limits.
func ScreenFile(file string, objects []Object, others []Document) error {
	for _, obj := range objects {
		if !IsKustomization(file) && obj.GetAPIVersion() != builtinPlugin {
			continue
		}
		path, err := screen(obj.Object, nil, "")
		if err != nil {
			return obj.Source.Errorf(path, "%v", err)
		}
	}
	for _, document := range others {
		if !IsKustomization(file) && !document.Has("kind") {
			continue
		}
		value, _ := document.Value()
		path, err := screen(value, nil, "")
		if err != nil {
			return document.Errorf(path, "%v", err)
		}
	}
	return nil
}

// screen finds a file name that kustomize would download or clone, or inline YAML that is past our limits.
// The key is that of the field which holds the value, or the list that it is in.
func screen(value any, path fieldpath.Path, key string) (fieldpath.Path, error) {
	text, isText := value.(string)
	if isText {
		return path, screenText(text, key)
	}
	_, isList := value.([]any)
	for _, inner := range keysOf(value) {
		if !isList {
			key = inner
		}
		at, err := screen(fieldpath.Path{inner}.In(value), path.Child(inner), key)
		if err != nil {
			return at, err
		}
	}
	return nil, nil
}

func screenText(text, key string) error {
	if fileKey.MatchString(key) && remote.MatchString(text) {
		return fmt.Errorf("%q is remote, and odhsim fetches nothing: use a local copy, or pipe in the output of kustomize build", text)
	}
	if !inlineKey.MatchString(key) {
		return nil
	}
	objects, _, err := Split("the inline YAML", []byte(text))
	fault, _ := errors.AsType[*Error](err)
	if fault != nil && fault.Parsed {
		return fault
	}
	for _, obj := range objects {
		if obj.GetAPIVersion() != builtinPlugin {
			continue
		}
		_, err = screen(obj.Object, nil, "")
		if err != nil {
			return err
		}
	}
	return nil
}

// keysOf returns the keys of a mapping or the indexes of a list, in order.
func keysOf(value any) []string {
	fields, _ := value.(map[string]any)
	keys := slices.Sorted(maps.Keys(fields))
	items, _ := value.([]any)
	for i := range items {
		keys = append(keys, strconv.Itoa(i))
	}
	return keys
}
