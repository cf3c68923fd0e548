package repository

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/odhsim/odhsim/internal/manifest"
	"github.com/odhsim/odhsim/internal/reports"
)

// stdinPath stands for standard input.
const stdinPath = "-"

// Why something was passed over.
const (
	reasonHiddenFolder = "a hidden folder, which is not searched"
	reasonHiddenFile   = "a hidden file"
	reasonLink         = "a link to a folder, which is not followed"
	reasonBrokenLink   = "a link that leads nowhere"
	reasonSpecial      = "not a regular file"
	reasonOutput       = "the output folder"
	reasonExcluded     = "excluded"
	reasonOrphan       = "a file that no kustomization uses"
	reasonBase         = "a base, which is checked only within the overlays that build on it"
	reasonComponent    = "a kustomize component that no overlay uses"
	reasonLibrary      = "a library chart, which renders nothing"
)

// A discovery is what is below some paths.
type discovery struct {
	// kustomized are the folders that have a kustomization, and charts those that have a Chart.yaml.
	kustomized, charts []string
	// named files are those of the command line.
	named []string
	// covered files are in or below a kustomized folder, bundled files are in a chart, and plain files are neither.
	covered, bundled, plain []string
}

// A surrounding is what a folder is in.
type surrounding struct{ kustomization, chart bool }

// chartFolders are those of a chart that only Helm can make sense of.
var chartFolders = []string{"templates", "charts", "crds"}

// discover looks at one path. It does not enter the output folder, unless the path is that folder.
func (t *tree) discover(path string, found *discovery) error {
	if path == stdinPath {
		found.named = append(found.named, path)
		return nil
	}
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return err
	case t.excluded.match(path):
		t.passOver(path, reasonExcluded)
	case info.IsDir():
		return t.search(filepath.Clean(path), surrounding{}, found)
	case manifest.IsKustomization(path):
		found.kustomized = append(found.kustomized, filepath.Dir(path))
	case filepath.Base(path) == chartFile:
		found.charts = append(found.charts, filepath.Dir(path))
	default:
		found.named = append(found.named, path)
	}
	return nil
}

func (t *tree) search(folder string, within surrounding, found *discovery) error {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return err
	}
	if manifest.KustomizationAt(folder) != "" {
		found.kustomized = append(found.kustomized, folder)
		within.kustomization = true
	}
	chart := isChart(folder)
	if chart {
		found.charts = append(found.charts, folder)
		within.chart = true
	}
	for _, entry := range entries {
		// Git's own folder is in every repository, and holds nobody's manifests.
		if entry.Name() == ".git" || entry.Name() == configName || chart && slices.Contains(chartFolders, entry.Name()) {
			continue
		}
		t.searchEntry(filepath.Join(folder, entry.Name()), entry, within, found)
	}
	return nil
}

func (t *tree) searchEntry(path string, entry fs.DirEntry, within surrounding, found *discovery) {
	reason := t.whyPassedOver(path, entry)
	switch {
	case reason != "":
		t.passOver(path, reason)
	case entry.IsDir():
		err := t.search(path, within, found)
		if err != nil {
			t.problems = append(t.problems, problemFrom(err, path, topicUnreadable, reports.Warning))
		}
	case !hasManifestExtension(path), manifest.IsKustomization(path):
	case within.chart:
		found.bundled = append(found.bundled, path)
	case within.kustomization:
		found.covered = append(found.covered, path)
	default:
		found.plain = append(found.plain, path)
	}
}

// whyPassedOver is empty for what is read, and for a file that could be no manifest anyway.
func (t *tree) whyPassedOver(path string, entry fs.DirEntry) string {
	hidden := strings.HasPrefix(entry.Name(), ".")
	target, err := os.Stat(path)
	switch {
	case entry.IsDir() && t.Output != "" && canonical(path) == canonical(t.Output):
		return reasonOutput
	case (entry.IsDir() || hasManifestExtension(path)) && t.excluded.match(path):
		return reasonExcluded
	case entry.IsDir() && hidden:
		return reasonHiddenFolder
	case entry.IsDir():
		return ""
	case err == nil && target.IsDir():
		return reasonLink
	case err != nil:
		return reasonBrokenLink
	case !hasManifestExtension(path):
		return ""
	case hidden:
		return reasonHiddenFile
	case !target.Mode().IsRegular():
		return reasonSpecial
	}
	return ""
}

func hasManifestExtension(file string) bool {
	return slices.Contains(manifest.Extensions, strings.ToLower(filepath.Ext(file)))
}
