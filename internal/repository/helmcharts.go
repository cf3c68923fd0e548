package repository

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/odhsim/odhsim/internal/manifest"
	"github.com/odhsim/odhsim/internal/reports"
)

// inflateCharts does what kustomize would run helm for: it turns a kustomization's helmCharts into resources.
func (b *build) inflateCharts(k *kustomization, fields map[string]any) {
	home := filepath.Join(k.folder, cmp.Or(textAt(fields, "helmGlobals", "chartHome"), "charts"))
	for i, entry := range listAt(fields, "helmCharts") {
		line := k.line("helmCharts", i)
		folder := chartFolder(home, entry)
		switch {
		case isChart(folder):
			b.inflate(k, fields, b.installationOf(k, line, folder, entry))
		case textAt(entry, "repo") != "":
			b.leaveOut(k, line, remoteProblem(strings.TrimSuffix(textAt(entry, "repo"), "/")+"/"+textAt(entry, "name")))
		default:
			text := fmt.Sprintf("kustomize cannot build it: there is no chart in %s, and no repo to fetch it from", folder)
			b.leaveOut(k, line, reports.Remark{Level: reports.Error, Topic: topicNotBuilt, Text: text})
		}
	}
	delete(fields, "helmCharts")
	delete(fields, "helmGlobals")
}

// chartFolder prefers the folder in which kustomize keeps a version that it has downloaded.
func chartFolder(home string, entry any) string {
	name := textAt(entry, "name")
	downloaded := filepath.Join(home, name+"-"+textAt(entry, "version"), name)
	if isChart(downloaded) {
		return downloaded
	}
	return filepath.Join(home, name)
}

func (b *build) installationOf(k *kustomization, line int, folder string, entry any) installation {
	wanted := installation{
		folder:      folder,
		releaseName: cmp.Or(textAt(entry, "releaseName"), "release-name"),
		namespace:   cmp.Or(textAt(entry, "namespace"), textAt(k.fields, "namespace"), textAt(b.top.fields, "namespace")),
	}
	addFile := func(name string) {
		err := b.tree.addValuesFile(&wanted, filepath.Join(k.folder, name))
		if manifest.IsRemote(name) {
			err = fmt.Errorf("%q is remote", withoutCredentials(name))
		}
		if err != nil {
			b.part.problems = append(b.part.problems, wanted.valuesProblem(err, k.file.path, line))
		}
	}
	inline := fieldsAt(entry, "valuesInline")
	valuesFile := textAt(entry, "valuesFile")
	switch {
	case textAt(entry, "valuesMerge") == "merge":
		// Here the file wins, be it the chart's own.
		wanted.addValues(inline)
		own, _ := filepath.Rel(k.folder, filepath.Join(folder, "values.yaml"))
		addFile(cmp.Or(valuesFile, own))
	case valuesFile == "" || textAt(entry, "valuesMerge") == "replace" && inline != nil:
		wanted.addValues(inline)
	default:
		addFile(valuesFile)
		wanted.addValues(inline)
	}
	for _, name := range listAt(entry, "additionalValuesFiles") {
		addFile(textAt(name))
	}
	return wanted
}

func (b *build) inflate(k *kustomization, fields map[string]any, wanted installation) {
	b.tree.used[canonical(wanted.folder)] = true
	r := b.tree.render(wanted)
	b.addGenerated(k, fields, r.part.objects)
	b.origin.fragments = append(b.origin.fragments, r.fragments...)
	b.origin.doubt = cmp.Or(b.origin.doubt, wanted.doubt)
	b.part.problems = append(b.part.problems, r.part.problems...)
	b.part.partial = b.part.partial || r.part.partial
}
