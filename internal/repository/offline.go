package repository

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/odhsim/odhsim/internal/manifest"
	"github.com/odhsim/odhsim/internal/reports"
)

// offline returns a kustomization's fields without what needs the network, a program, or a file that is not there.
// Each thing that it leaves out becomes a problem.
func (b *build) offline(k *kustomization) map[string]any {
	fields := runtime.DeepCopyJSON(k.fields)
	for _, key := range inclusionKeys {
		keepEntries(fields, key, func(i int, entry any) bool { return b.canInclude(k, k.line(key, i), textAt(entry)) })
	}
	for _, key := range pluginKeys {
		keepEntries(fields, key, func(i int, entry any) bool { return b.canRun(k, key, k.line(key, i), textAt(entry)) })
	}
	for _, key := range generatorKeys {
		for i, generator := range listAt(fields, key) {
			b.dropMissingSources(k, k.line(key, i), fieldsAt(generator))
		}
	}
	b.prepareSchema(k, fields)
	b.inflateCharts(k, fields)
	if k == b.top {
		applyEdits(fields, b.edits)
	}
	if b.sparing {
		b.sparePatches(k, fields)
	}
	b.notePatches(k, fields)
	// kustomize refuses a kustomization that has become empty.
	if len(listAt(fields, "resources")) == 0 && len(b.part.problems) > 0 {
		b.addGenerated(k, fields, nil)
	}
	return fields
}

func keepEntries(fields map[string]any, key string, keep func(index int, entry any) bool) {
	entries, isList := fields[key].([]any)
	if !isList {
		return
	}
	kept := []any{}
	for i, entry := range entries {
		if keep(i, entry) {
			kept = append(kept, entry)
		}
	}
	fields[key] = kept
}

// addGenerated adds objects to a kustomization's resources, as a file that is not on disk.
func (b *build) addGenerated(k *kustomization, fields map[string]any, objects []manifest.Object) {
	name := fmt.Sprintf(".odhsim-generated-%d.yaml", len(b.generated))
	b.generated[filepath.Join(canonical(k.folder), name)] = asStream(objects)
	fields["resources"] = append(listAt(fields, "resources"), name)
}

func (b *build) report(k *kustomization, line int, problem reports.Remark) {
	problem.File = k.file.path
	problem.Line = line
	b.part.problems = append(b.part.problems, problem)
}

// leaveOut reports something that may have held objects.
func (b *build) leaveOut(k *kustomization, line int, problem reports.Remark) {
	b.report(k, line, problem)
	b.part.partial = true
}

// prepareSchema does without a kustomization's own OpenAPI schema if that cannot be had. It only says how to merge lists.
// Such a file is large, so one in JSON goes to kustomize without our parsing it too.
func (b *build) prepareSchema(k *kustomization, fields map[string]any) {
	b.ownSchema = b.ownSchema || fields["openapi"] != nil
	name := textAt(fields, "openapi", "path")
	if name == "" {
		return
	}
	path := canonical(filepath.Join(k.folder, name))
	b.tree.used[path] = true
	data, err := manifest.ReadFile(path)
	switch {
	case err != nil || bytes.HasPrefix(data, []byte("version https://git-lfs")):
		text := withoutCredentials(name) + " cannot be read, so the overlay is built without that schema"
		b.report(k, k.document.Line("openapi"), reports.Remark{Level: reports.Warning, Topic: topicNotBuilt, Text: text})
		delete(fields, "openapi")
	case bytes.HasPrefix(data, []byte("{")) && holds(b.tree.root, path):
		generated := fmt.Sprintf(".odhsim-generated-%d.json", len(b.generated))
		b.generated[filepath.Join(canonical(k.folder), generated)] = data
		fieldsAt(fields, "openapi")["path"] = generated
	}
}

const fixRemote = "Keep a copy of it in the repository, or pipe the output of kustomize build to odhsim check -"

func remoteProblem(what string) reports.Remark {
	text := fmt.Sprintf("%q is remote, and odhsim fetches nothing, so only the local files are checked", withoutCredentials(what))
	return reports.Remark{Level: reports.Warning, Topic: topicRemote, Text: text, Fix: fixRemote}
}

// withoutCredentials keeps a token in an address out of the reports.
func withoutCredentials(address string) string {
	scheme, rest, hasScheme := strings.Cut(address, "://")
	host, _, _ := strings.Cut(rest, "/")
	if !hasScheme {
		return address
	}
	return scheme + "://" + rest[strings.LastIndex(host, "@")+1:]
}

func (b *build) canInclude(k *kustomization, line int, entry string) bool {
	if manifest.IsRemote(entry) {
		b.leaveOut(k, line, remoteProblem(entry))
		return false
	}
	path := filepath.Join(k.folder, entry)
	problem := reports.Remark{Level: reports.Warning, Topic: topicNotBuilt}
	switch {
	case isEmptyFolder(path):
		problem.Text = entry + " is an empty folder, as a Git submodule is until it is fetched"
	case exists(path) || filepath.IsAbs(entry):
		return true
	case hasExample(path):
		problem.Text = entry + " does not exist, and seems to be made from the example beside it"
	default:
		problem.Level = reports.Error
		problem.Text = "kustomize cannot build it: " + entry + " does not exist"
	}
	b.leaveOut(k, line, problem)
	return false
}

func isEmptyFolder(path string) bool {
	entries, err := os.ReadDir(path)
	return err == nil && len(entries) == 0
}

// hasExample reports whether a missing file has a model such as secret.yaml.example or secret-template.yaml.
func hasExample(path string) bool {
	stem := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	entries, _ := os.ReadDir(filepath.Dir(path))
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		rest, related := strings.CutPrefix(entry.Name(), stem)
		marks := []string{"example", "sample", "template", "tmpl", "tpl", "j2"}
		return related && slices.ContainsFunc(marks, func(mark string) bool { return strings.Contains(rest, mark) })
	})
}

// canRun is true only of kustomize's own generators and transformers.
func (b *build) canRun(k *kustomization, key string, line int, entry string) bool {
	if manifest.IsRemote(entry) {
		b.leaveOut(k, line, remoteProblem(entry))
		return false
	}
	objects, _, _ := manifest.Salvage(k.file.path, []byte(entry))
	if !isInline(entry) {
		objects = b.tree.file(filepath.Join(k.folder, entry)).objects
	}
	for _, obj := range objects {
		if obj.GetAPIVersion() == "builtin" && obj.GetKind() != "HelmChartInflationGenerator" {
			continue
		}
		text := obj.GetKind() + " is a plugin, and odhsim runs no program, so the overlay is checked without it"
		fix := "Pipe the output of kustomize build to odhsim check -"
		b.leaveOut(k, line, reports.Remark{Level: reports.Warning, Topic: topicPlugin, Text: text, Fix: fix})
		if key == "transformers" {
			b.origin.doubt = doubtPlugin
		}
		return false
	}
	return true
}

// dropMissingSources lets a generator do without a file, since those that hold secrets are often kept out of Git.
func (b *build) dropMissingSources(k *kustomization, line int, generator map[string]any) {
	isThere := func(_ int, source any) bool {
		path := sourcePath(textAt(source))
		if manifest.IsRemote(path) {
			b.report(k, line, remoteProblem(path))
			return false
		}
		if exists(filepath.Join(k.folder, path)) {
			return true
		}
		text := path + " does not exist, so the overlay is checked without it"
		b.report(k, line, reports.Remark{Level: reports.Warning, Topic: topicNotBuilt, Text: text})
		return false
	}
	keepEntries(generator, "files", isThere)
	keepEntries(generator, "envs", isThere)
}

// applyEdits changes a kustomization as Argo CD does for an Application's kustomize settings.
func applyEdits(fields, edits map[string]any) {
	for _, key := range []string{"namespace", "namePrefix", "nameSuffix", "commonAnnotations"} {
		if edits[key] != nil {
			fields[key] = edits[key]
		}
	}
	for _, key := range []string{"patches", "components"} {
		if edits[key] != nil {
			fields[key] = slices.Concat(listAt(fields, key), listAt(edits, key))
		}
	}
	if edits["commonLabels"] != nil {
		fields["labels"] = append(listAt(fields, "labels"), map[string]any{"pairs": edits["commonLabels"]})
	}
}
