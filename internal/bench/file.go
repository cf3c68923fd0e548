package bench

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/fieldpath"
	"github.com/odhsim/odhsim/internal/manifest"
)

const (
	loadFileVersion = 1
	mostCopies      = 1000
)

// A loadFile is a user's own load. docs/bench.md describes each field.
type loadFile struct {
	Version int          `yaml:"version"`
	Name    string       `yaml:"name"`
	Copies  int          `yaml:"copies"`
	SetUp   []fields     `yaml:"setUp"`
	Changes []fileChange `yaml:"changes"`

	source manifest.Document
}

// A fileChange is the work of one round.
type fileChange struct {
	Apply fields `yaml:"apply"`
	// Until is nil if the object is to become Ready.
	Until *fileEffect `yaml:"until"`
}

// A fileEffect is the value that a field must come to.
type fileEffect struct {
	// Object names another object than the one that is applied.
	Object fields `yaml:"object"`
	Field  string `yaml:"field"`
	Equals any    `yaml:"equals"`

	path fieldpath.Path
}

// isFile reports whether what was given as a load's name is the path of a file.
func isFile(name string) bool {
	return slices.Contains(manifest.Extensions, strings.ToLower(filepath.Ext(name))) || strings.ContainsRune(name, filepath.Separator)
}

// fromFile reads and checks a user's load.
func fromFile(path string) (Load, error) {
	data, err := manifest.ReadFile(path)
	if err != nil {
		return Load{}, err
	}
	f := &loadFile{Copies: 1}
	f.source, err = manifest.DecodeConfig(path, data, loadFileVersion, f)
	if err != nil {
		return Load{}, err
	}
	if err := f.check(); err != nil {
		return Load{}, err
	}
	return Load{Name: f.Name, Size: f.Copies, Deploys: true, setUp: f.setUp, nextChange: f.nextChange}, nil
}

func (f *loadFile) errorAt(path, format string, args ...any) error {
	return f.source.Errorf(strings.Fields(path), format, args...)
}

func (f *loadFile) check() error {
	builtIn := slices.ContainsFunc(Loads, func(load Load) bool { return load.Name == f.Name })
	switch {
	case builtIn || len(validation.IsDNS1123Label(f.Name)) > 0:
		return f.errorAt("name", "a load needs a name that no built-in one has, in lower-case letters, digits and hyphens")
	case f.Copies < 1 || f.Copies > mostCopies:
		return f.errorAt("copies", "copies must be from 1 to %d", mostCopies)
	case len(f.Changes) < 2:
		return f.errorAt("changes", "a load needs at least two changes, so that each round undoes the one before")
	}
	for i := range f.SetUp {
		if err := f.checkObject(&f.SetUp[i], fmt.Sprint("setUp ", i)); err != nil {
			return err
		}
	}
	for i := range f.Changes {
		if err := f.checkChange(&f.Changes[i], fmt.Sprint("changes ", i)); err != nil {
			return err
		}
	}
	return nil
}

func (f *loadFile) checkChange(written *fileChange, at string) error {
	if err := f.checkObject(&written.Apply, at+" apply"); err != nil {
		return err
	}
	until := written.Until
	if until == nil {
		return nil
	}
	var err error
	until.path, err = fieldpath.Parse(until.Field)
	if err != nil {
		return f.errorAt(at+" until field", "%v", err)
	}
	if until.Equals == nil {
		return f.errorAt(at+" until", "until needs the value that the field equals")
	}
	if until.Object == nil {
		return nil
	}
	if f.Copies > 1 {
		return f.errorAt(at+" until object", "with copies, the effect must show in each copy itself")
	}
	return f.checkObject(&until.Object, at+" until object")
}

// checkObject also gives the object's numbers the types that a server's have.
func (f *loadFile) checkObject(content *fields, at string) error {
	obj := &object{}
	if err := api.Reshape(*content, &obj.Object); err != nil {
		return f.errorAt(at, "this is not a Kubernetes object: %v", err)
	}
	if obj.GetAPIVersion() == "" || obj.GetKind() == "" || obj.GetName() == "" {
		return f.errorAt(at, "an object needs an apiVersion, a kind and a metadata.name")
	}
	*content = obj.Object
	return nil
}
