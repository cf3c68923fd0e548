package repository

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/odhsim/odhsim/internal/manifest"
	"github.com/odhsim/odhsim/internal/reports"
)

// A file is what could be read of one.
type file struct {
	path    string
	data    []byte
	objects []manifest.Object
	others  []manifest.Document
	faults  []error
}

func parseFile(path string, data []byte, unread error) *file {
	f := &file{path: path, data: data}
	if unread != nil {
		f.faults = []error{unread}
		return f
	}
	f.objects, f.others, f.faults = manifest.Salvage(path, data)
	return f
}

func (t *tree) file(path string) *file {
	key := canonical(path)
	if t.files[key] != nil {
		return t.files[key]
	}
	info, err := os.Stat(path)
	if err == nil && !info.Mode().IsRegular() && !t.isNamed(path) {
		// Opening a pipe would wait for ever.
		return parseFile(path, nil, &manifest.Error{File: path, Message: reasonSpecial, Parsed: true})
	}
	data, err := manifest.ReadFile(path)
	t.files[key] = parseFile(path, data, err)
	return t.files[key]
}

// firstLoss returns the first fault that has cost a document, as a duplicate key does not.
func (f *file) firstLoss() error {
	for _, err := range f.faults {
		if !isDuplicate(err) {
			return err
		}
	}
	return nil
}

func isDuplicate(err error) bool {
	fault, placed := errors.AsType[*manifest.Error](err)
	return placed && fault.Duplicate
}

// halfObjects returns a fault for each document that would be an object if it had both an apiVersion and a kind.
func (f *file) halfObjects() []error {
	var faults []error
	for _, stray := range f.others {
		if stray.Has("spec") && (stray.Has("apiVersion") || stray.Has("kind")) {
			faults = append(faults, stray.Errorf(nil, "an object needs both an apiVersion and a kind"))
		}
	}
	return faults
}

// readNamed reads a file that the user has named, or standard input. What cannot be read of it ends the check.
func (t *tree) readNamed(path string) (*part, error) {
	if t.forgiving {
		return t.readFound(path, doubt{}), nil
	}
	var f *file
	if path == stdinPath {
		data, err := manifest.Read("stdin", t.Stdin)
		f = parseFile("stdin", data, err)
	} else {
		f = t.file(path)
	}
	if f.firstLoss() != nil {
		return nil, f.firstLoss()
	}
	halves := f.halfObjects()
	if len(halves) > 0 {
		return nil, halves[0]
	}
	p := &part{path: path, plain: true, objects: f.objects, strays: f.others}
	for _, duplicate := range f.faults {
		p.problems = append(p.problems, problemFrom(duplicate, path, topicDuplicate, reports.Error))
	}
	t.origins.add(p.objects, &origin{})
	return p, nil
}

// templateMark matches what shows that a file is rendered before it is applied.
var templateMark = regexp.MustCompile(`\{[{%]|\$\{|<%|(?m:^\s*\$\w+\s*$)`)

// readFound reads a file that a search has found. Its faults are errors only if it is a manifest for the platform.
func (t *tree) readFound(path string, why doubt) *part {
	f := t.file(path)
	p := &part{path: path, plain: true, objects: f.objects, strays: f.others, partial: f.firstLoss() != nil}
	if why.reason == "" {
		why = doubtAbout(f, t.root)
	}
	p.aside = why.reason != ""
	t.origins.add(p.objects, &origin{doubt: why, searched: true})
	ours := platformText.Match(f.data) || t.WorthJudging(f.objects)
	isManifest := ours || strings.Contains(string(f.data), "apiVersion") || f.data == nil
	isTemplate := f.firstLoss() != nil && templateMark.Match(f.data)
	for _, fault := range slices.Concat(f.faults, f.halfObjects()) {
		problem := problemFrom(fault, path, topicUnreadable, errorIf(ours && !isTemplate && !p.aside))
		if !ours && (!isManifest || isTemplate) {
			t.passOver(path, fmt.Sprintf("not a manifest: line %d: %s", problem.Line, problem.Text))
			break
		}
		p.problems = append(p.problems, problem)
	}
	return p
}

// patchName matches the name of a file that a script most likely gives to kubectl patch.
var patchName = regexp.MustCompile(`(?i)(^|[-_.])patch(es)?[-_.]`)

func doubtAbout(f *file, root string) doubt {
	fromRoot := strings.TrimPrefix(canonical(f.path), root)
	switch {
	case patchName.MatchString(filepath.Base(f.path)):
		return doubtPatch
	case slices.Contains(strings.Split(filepath.ToSlash(fromRoot), "/"), "testdata"):
		return doubtTestData
	}
	return doubt{}
}
