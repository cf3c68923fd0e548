package repository

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"

	"github.com/odhsim/odhsim/internal/manifest"
)

// A cycle is a kustomization that includes itself. kustomize stops there, without a line, and before it has read the
// rest. So the kustomizations are followed once more, to find the place and what is at stake.
type cycle struct {
	fault *manifest.Error
	// members are the folders that lead to the fault.
	members []string
	// files and objects are all that the kustomizations include.
	files   []string
	objects []manifest.Object

	visited map[string]bool
}

// findCycle returns nil if there is none.
func findCycle(folder string) *cycle {
	c := &cycle{visited: map[string]bool{}}
	c.follow([]string{folder})
	if c.fault == nil {
		return nil
	}
	return c
}

// follow visits what the last folder of a chain includes.
func (c *cycle) follow(chain []string) {
	folder := chain[len(chain)-1]
	if c.visited[canonical(folder)] {
		return
	}
	c.visited[canonical(folder)] = true
	for _, included := range c.includes(folder) {
		info, err := os.Stat(included.path)
		switch {
		case err != nil:
			// A missing file is for kustomize to report, once the cycle is gone.
		case !info.IsDir():
			objects, _, _ := manifest.Split(included.path, c.read(included.path))
			c.objects = append(c.objects, objects...)
		default:
			if holdsAny(included.path, chain) {
				c.record(included, chain)
			}
			c.follow(append(slices.Clone(chain), included.path))
		}
	}
}

// holdsAny reports whether a folder is, or is above, one of the others. kustomize calls both a cycle.
func holdsAny(folder string, others []string) bool {
	return slices.ContainsFunc(others, func(other string) bool {
		relative, err := filepath.Rel(canonical(folder), canonical(other))
		return err == nil && filepath.IsLocal(relative)
	})
}

func (c *cycle) record(closing inclusion, chain []string) {
	if c.fault != nil {
		return
	}
	c.members = chain
	message := strings.Join(chain, " includes ") + " includes " + closing.path
	if !slices.ContainsFunc(chain, func(folder string) bool { return canonical(folder) == canonical(closing.path) }) {
		message += ", which is a folder above it"
	}
	c.fault = &manifest.Error{File: closing.file, Line: closing.line, Message: "kustomize cannot build a cycle: " + message}
}

// An inclusion is a path that a kustomization lists, and where it does.
type inclusion struct {
	path string
	file string
	line int
}

func (c *cycle) includes(folder string) []inclusion {
	var all []inclusion
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		file := filepath.Join(folder, name)
		documents, _ := manifest.Documents(file, c.read(file))
		for _, document := range documents {
			all = append(all, inclusionsIn(document)...)
		}
	}
	return all
}

func inclusionsIn(kustomization manifest.Document) []inclusion {
	var all []inclusion
	value, _ := kustomization.Value()
	fields, _ := value.(map[string]any)
	for _, key := range []string{"resources", "bases", "components"} {
		entries, _ := fields[key].([]any)
		for i, entry := range entries {
			path, isText := entry.(string)
			if isText {
				path = filepath.Join(filepath.Dir(kustomization.File), path)
				all = append(all, inclusion{path: path, file: kustomization.File, line: kustomization.Line(key, strconv.Itoa(i))})
			}
		}
	}
	return all
}

// read returns nothing for a file that cannot be read.
func (c *cycle) read(file string) []byte {
	data, err := manifest.ReadFile(file)
	if err != nil {
		return nil
	}
	c.files = append(c.files, canonical(file))
	return data
}
