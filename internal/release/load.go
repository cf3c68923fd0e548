package release

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"sync"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"sigs.k8s.io/yaml"

	"github.com/odhsim/odhsim/fixtures"
	"github.com/odhsim/odhsim/internal/api"
)

// A release's description is a folder. Apart from these fields, each file in it is a JSON merge patch of the base's description.
type part struct {
	Base string `json:"base"`
	// SchemasOf stands in place of Base, for a release that takes only its schemas from another.
	SchemasOf string `json:"schemasOf"`
	// Schemas are applied after those of the base.
	Schemas []schemaEdit `json:"schemas"`
}

// All returns the releases, oldest first.
func All() []*Release { return slices.Clone(loadOnce()) }

// The files are embedded and tested, so a fault in one is a fault of the program.
var loadOnce = sync.OnceValue(func() []*Release {
	all, err := loadAll()
	if err != nil {
		panic(err)
	}
	return all
})

func loadAll() ([]*Release, error) {
	folders, err := fs.Glob(fixtures.Files, "releases/[0-9]*")
	if err != nil {
		return nil, err
	}
	known := inheritances{}
	var all []*Release
	for _, folder := range folders {
		r, err := known.load(path.Base(folder))
		if err != nil {
			return nil, fmt.Errorf("reading %s: %w", folder, err)
		}
		all = append(all, r)
	}
	slices.SortFunc(all, func(a, b *Release) int { return a.Version.Compare(b.Version) })
	meanings := meaningsIn(all)
	for _, r := range all {
		if err := r.loadBuilds(known, meanings); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// loadBuilds reads each folder in the release's own that is named after a flavour. It is a description whose base is the release.
func (r *Release) loadBuilds(known inheritances, meanings map[Capability]string) error {
	r.builds = map[string]*Release{}
	for _, flavour := range []api.Flavour{api.ODH, api.RHOAI} {
		r.builds[flavour.Name] = r
		folder := path.Join(r.Name, flavour.Name)
		if _, err := fs.Stat(fixtures.Files, "releases/"+folder); err != nil {
			continue
		}
		build, err := known.load(folder)
		if err != nil {
			return fmt.Errorf("reading releases/%s: %w", folder, err)
		}
		build.Name = r.Name
		build.builds = r.builds
		r.builds[flavour.Name] = build
	}
	for _, build := range r.builds {
		if err := build.addBackports(meanings); err != nil {
			return fmt.Errorf("reading releases/%s: %w", r.Name, err)
		}
	}
	return nil
}

func (r *Release) addBackports(meanings map[Capability]string) error {
	for _, capability := range r.Backports {
		meaning, known := meanings[capability]
		if !known {
			return fmt.Errorf("no release has the capability %q, which is among its backports", capability)
		}
		r.Capabilities[capability] = meaning
	}
	return nil
}

func (known inheritances) load(name string) (*Release, error) {
	own, err := known.of(name)
	if err != nil {
		return nil, err
	}
	merged, err := jsonpatch.MergePatch(own.merged, []byte(`{"shapes": null, "base": null, "schemasOf": null, "schemas": null}`))
	if err != nil {
		return nil, err
	}
	r := &Release{Name: name, edits: own.edits}
	r.platformCRDs = sync.OnceValue(r.mustBuildPlatformCRDs)
	return r, yaml.UnmarshalStrict(merged, r)
}

// An inheritance is a description merged over its bases, with the edits of them all in order.
type inheritance struct {
	merged []byte
	edits  []schemaEdit
}

// inheritances holds them by name. Most releases are the base of another, and every command reads them all as it starts.
type inheritances map[string]inheritance

func (known inheritances) of(name string) (inheritance, error) {
	found, isKnown := known[name]
	if isKnown {
		return found, nil
	}
	found, err := known.fromBases(name)
	if err != nil {
		return found, err
	}
	files, err := fs.Glob(fixtures.Files, "releases/"+name+"/*.yaml")
	if err != nil {
		return found, err
	}
	for _, file := range files {
		patch, own, err := readPart(file)
		if err != nil {
			return found, fmt.Errorf("%s: %w", path.Base(file), err)
		}
		found.edits = slices.Concat(found.edits, own.Schemas)
		found.merged, err = jsonpatch.MergePatch(found.merged, patch)
		if err != nil {
			return found, fmt.Errorf("%s: %w", path.Base(file), err)
		}
	}
	known[name] = found
	return found, nil
}

// fromBases returns what a description has before its own files are read.
func (known inheritances) fromBases(name string) (inheritance, error) {
	inherited := inheritance{merged: []byte("{}")}
	_, head, err := readPart("releases/" + name + "/release.yaml")
	if err != nil {
		return inherited, err
	}
	if head.Base != "" {
		inherited, err = known.of(head.Base)
		if err != nil {
			return inherited, fmt.Errorf("its base %s: %w", head.Base, err)
		}
	}
	if head.SchemasOf != "" {
		other, err := known.of(head.SchemasOf)
		if err != nil {
			return inherited, fmt.Errorf("the schemas of %s: %w", head.SchemasOf, err)
		}
		inherited.edits = other.edits
	}
	// A channel leads to one release, so it is not inherited.
	inherited.merged, err = jsonpatch.MergePatch(inherited.merged, []byte(`{"channels": null}`))
	return inherited, err
}

func readPart(file string) (text []byte, own part, err error) {
	text, err = readWithShapes(file)
	if err == nil {
		err = json.Unmarshal(text, &own)
	}
	return text, own, err
}

// readWithShapes returns a file of fixtures/releases as JSON.
func readWithShapes(file string) ([]byte, error) {
	shapes, err := fixtures.Files.ReadFile("releases/shapes.yaml")
	if err != nil {
		return nil, err
	}
	text, err := fixtures.Files.ReadFile(file)
	if err != nil {
		return nil, err
	}
	return yaml.YAMLToJSON(slices.Concat(shapes, text))
}
