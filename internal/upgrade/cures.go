package upgrade

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pmezard/go-difflib/difflib"

	"github.com/odhsim/odhsim/internal/check"
	"github.com/odhsim/odhsim/internal/manifest"
	"github.com/odhsim/odhsim/internal/reports"
)

// longestEditable, in lines, keeps each edit quick. A longer file is a dump, which nobody patches.
const longestEditable = 5000

// Cures are the edits for the findings of a rehearsal. They are made on copies, and never in the user's files.
type Cures struct {
	// texts holds each file as it was read. It is empty for one that cannot be edited.
	texts map[string]string
	all   []cure
}

// A cure is one edit in one file.
type cure struct {
	manifest.Edit
	file string
	// position is the object's among those of the file.
	position int
	isAfter  bool
	// remark is the finding that it is for, by which a waived one is known.
	remark string
}

func identify(remark reports.Remark) string {
	return remark.Place() + " " + remark.Topic + " " + remark.Field
}

// note keeps a finding's edits, and returns the lines that the first to be made would change.
func (c *Cures) note(input check.Input, found finding, remark reports.Remark) string {
	cures := c.locate(input, found, identify(remark))
	c.all = append(c.all, cures...)
	if len(cures) == 0 {
		return ""
	}
	first := cures[0]
	together := slices.DeleteFunc(cures, func(other cure) bool { return other.file != first.file || other.isAfter != first.isAfter })
	text := c.texts[first.file]
	var changedLines []string
	for line := range strings.Lines(difference("", text, applyAll(text, together))) {
		if !strings.HasPrefix(line, "@@") && !strings.HasPrefix(line, `\`) {
			changedLines = append(changedLines, strings.TrimRight(line, "\r\n"))
		}
	}
	return strings.Join(changedLines, "\n")
}

// noteBeside keeps the edits of a finding that is not reported, since another on the same field says enough.
func (c *Cures) noteBeside(input check.Input, found finding) {
	c.all = append(c.all, c.locate(input, found, "")...)
}

func (c *Cures) locate(input check.Input, found finding, remark string) []cure {
	var cures []cure
	for i, edit := range slices.Concat(found.Before, found.After) {
		file, line := input.Locate(found.Object, edit.Path...)
		position := manifest.ObjectAt(c.textOf(file), line, found.Object.GetKind())
		if position >= 0 {
			cures = append(cures, cure{Edit: edit, file: file, position: position, isAfter: i >= len(found.Before), remark: remark})
		}
	}
	return cures
}

func (c *Cures) textOf(file string) string {
	text, read := c.texts[file]
	if read {
		return text
	}
	lines := manifest.Lines(file)
	if len(lines) > 0 && len(lines) <= longestEditable {
		// A patch must fit the file's very bytes, and those of UTF-16 are no lines to patch.
		data, _ := manifest.ReadFile(file)
		if !slices.Contains(data, 0) {
			text = string(data)
		}
	}
	if c.texts == nil {
		c.texts = map[string]string{}
	}
	c.texts[file] = text
	return text
}

// applyAll passes over an edit that cannot be made, such as the second removal of one field.
func applyAll(text string, cures []cure) string {
	for _, one := range cures {
		edited, err := one.Apply(text, one.position)
		if err == nil {
			text = edited
		}
	}
	return text
}

// Patches returns the edits of all the findings that are not waived. The second patch applies on top of the first.
func (c *Cures) Patches(findings []reports.Finding) *reports.Patches {
	waived := map[string]bool{}
	for _, found := range findings {
		if found.Waiver != "" {
			waived[identify(*found.Remark)] = true
		}
	}
	before := map[string][]cure{}
	after := map[string][]cure{}
	for _, one := range c.all {
		switch {
		case waived[one.remark]:
		case one.isAfter:
			after[one.file] = append(after[one.file], one)
		default:
			before[one.file] = append(before[one.file], one)
		}
	}
	files := slices.Sorted(maps.Keys(c.texts))
	patches := &reports.Patches{Folder: folderAround(files)}
	for _, file := range files {
		name := pathFrom(patches.Folder, file)
		prepared := applyAll(c.texts[file], before[file])
		patches.Before += difference(name, c.texts[file], prepared)
		patches.After += difference(name, prepared, applyAll(prepared, after[file]))
	}
	if patches.Before == "" && patches.After == "" {
		return nil
	}
	return patches
}

// folderAround returns the working folder, or the nearest one above it that holds all the files.
func folderAround(files []string) string {
	folder := "."
	working, _ := os.Getwd()
	for range strings.Count(working, string(filepath.Separator)) {
		if !slices.ContainsFunc(files, func(file string) bool { return !filepath.IsLocal(pathFrom(folder, file)) }) {
			break
		}
		folder = filepath.Join(folder, "..")
	}
	return folder
}

func pathFrom(folder, file string) string {
	// These fail only if there is no working folder, and then no file could have been read.
	folder, _ = filepath.Abs(folder)
	file, _ = filepath.Abs(file)
	relative, _ := filepath.Rel(folder, file)
	return relative
}

// difference returns a unified diff, with a heading if the file has a name. One line of context cannot reach into the next
// document, which may be a Secret.
func difference(name, before, after string) string {
	diff, _ := difflib.GetUnifiedDiffString(difflib.UnifiedDiff{A: diffLines(before), B: diffLines(after), Context: 1})
	if diff == "" || name == "" {
		return diff
	}
	// The tab ends a name that has spaces in it.
	return fmt.Sprintf("--- a/%[1]s\t\n+++ b/%[1]s\t\n%s", filepath.ToSlash(name), diff)
}

func diffLines(text string) []string {
	lines := slices.Collect(strings.Lines(text))
	if text != "" && !strings.HasSuffix(text, "\n") {
		lines[len(lines)-1] += "\n\\ No newline at end of file\n"
	}
	return lines
}
