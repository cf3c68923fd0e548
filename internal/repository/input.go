package repository

import (
	"errors"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/odhsim/odhsim/internal/manifest"
	"github.com/odhsim/odhsim/internal/reports"
)

// Options say how a repository is read.
type Options struct {
	// Stdin is read for the path "-".
	Stdin io.Reader
	// Output is the folder for the reports, which is not searched.
	Output string
	// WorthJudging reports whether any of the objects would get a verdict.
	WorthJudging func([]manifest.Object) bool
}

// Load returns an input for each overlay, and one for all plain files together. The path "-" is stdin.
// The output folder is not searched. The last input lists all that was passed over.
func Load(paths []string, options Options) ([]Cluster, error) {
	var found discovery
	var plainPaths []string
	for _, path := range paths {
		before := len(found.plain)
		err := found.add(path, options.Output)
		if err != nil {
			return nil, err
		}
		if len(found.plain) > before {
			plainPaths = append(plainPaths, path)
		}
	}
	built, err := buildOverlays(found.kustomized, paths, options)
	if err != nil {
		return nil, err
	}
	plain := Cluster{Name: strings.Join(plainPaths, " ")}
	for _, file := range found.plain {
		if built.read[canonical(file)] {
			continue
		}
		built.read[canonical(file)] = true
		err = plain.read(file, options.Stdin)
		if err != nil {
			return nil, err
		}
	}
	inputs := built.inputs
	if len(plain.Objects) > 0 || len(plain.Strays) > 0 || len(inputs) == 0 {
		inputs = append(inputs, plain)
	}
	inputs[len(inputs)-1].PassedOver = listPassedOver(found, built)
	return inputs, nil
}

// LoadOld returns the manifests of one cluster, to be applied before others.
func LoadOld(path string, options Options) (Cluster, error) {
	inputs, err := Load([]string{path}, options)
	if err != nil {
		return Cluster{}, err
	}
	if len(inputs) > 1 {
		return Cluster{}, errors.New("it holds the manifests of several clusters: name one overlay")
	}
	if len(inputs[0].Problems) > 0 {
		return Cluster{}, errors.New(inputs[0].Problems[0].Text)
	}
	return inputs[0], nil
}

// Follow makes another cluster's objects the old ones of this.
func (c *Cluster) Follow(old Cluster) {
	c.Old = old.Objects
	c.PassedOver = slices.Concat(old.PassedOver, c.PassedOver)
	if c.origins == nil {
		c.origins = old.origins
		return
	}
	maps.Copy(c.origins, old.origins)
}

func listPassedOver(found discovery, built overlays) []reports.Omission {
	omissions := found.passedOver
	for _, file := range found.covered {
		omissions = append(omissions, reports.Omission{Path: file, Reason: reasonOrphan})
	}
	omissions = slices.DeleteFunc(omissions, func(omission reports.Omission) bool { return built.read[canonical(omission.Path)] })
	omissions = append(omissions, built.passedOver...)
	slices.SortStableFunc(omissions, func(a, b reports.Omission) int { return strings.Compare(a.Path, b.Path) })
	return slices.Compact(omissions)
}

func (c *Cluster) read(file string, stdin io.Reader) error {
	var data []byte
	var err error
	if file == stdinPath {
		file = "stdin"
		data, err = manifest.Read(file, stdin)
	} else {
		data, err = manifest.ReadFile(file)
	}
	if err != nil {
		return err
	}
	objects, strays, err := manifest.Split(file, data)
	if err != nil {
		return err
	}
	for _, stray := range strays {
		if stray.Has("spec") && (stray.Has("apiVersion") || stray.Has("kind")) {
			return stray.Errorf(nil, "an object needs both an apiVersion and a kind")
		}
	}
	c.Objects = append(c.Objects, objects...)
	c.Strays = append(c.Strays, strays...)
	return nil
}
