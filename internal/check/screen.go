package check

import (
	"errors"
	"fmt"
	"regexp"

	"github.com/odhsim/odhsim/internal/fieldpath"
	"github.com/odhsim/odhsim/internal/manifest"
	"github.com/odhsim/odhsim/internal/schemas"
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

// screenFile screens those of a file's documents that give kustomize instructions.
func screenFile(file string, objects []manifest.Object, others []manifest.Document) error {
	for _, obj := range objects {
		if !isKustomization(file) && obj.GetAPIVersion() != builtinPlugin {
			continue
		}
		path, err := screen(obj.Object, nil, "")
		if err != nil {
			return obj.Source.Errorf(path, "%v", err)
		}
	}
	for _, document := range others {
		if !isKustomization(file) && !document.Has("kind") {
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
	for _, inner := range schemas.Keys(value) {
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
	objects, _, err := manifest.Split("the inline YAML", []byte(text))
	fault, _ := errors.AsType[*manifest.Error](err)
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
