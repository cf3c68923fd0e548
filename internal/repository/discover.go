package repository

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"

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
	reasonOrphan       = "a file that no kustomization uses"
	reasonBase         = "a base, which is checked only within the overlays that build on it"
	reasonComponent    = "a kustomize component that no overlay uses"
	reasonIdleCycle    = "a kustomization cycle that holds nothing to judge"
)

// A discovery is what is below the paths that the user named.
type discovery struct {
	// kustomized are the folders that have a kustomization.
	kustomized []string
	// covered files are in or below one of those, and plain files are not.
	covered, plain []string
	passedOver     []reports.Omission
}

// add looks at one of the user's paths. It does not enter the output folder, unless the path is that folder.
func (d *discovery) add(path, output string) error {
	if path == stdinPath {
		d.plain = append(d.plain, path)
		return nil
	}
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return err
	case info.IsDir():
		return d.addFolder(filepath.Clean(path), canonical(output), false)
	case isKustomization(path):
		d.kustomized = append(d.kustomized, filepath.Dir(path))
	default:
		d.plain = append(d.plain, path)
	}
	return nil
}

func (d *discovery) addFolder(folder, output string, covered bool) error {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return isKustomization(entry.Name()) }) {
		d.kustomized = append(d.kustomized, folder)
		covered = true
	}
	for _, entry := range entries {
		// Git's own folder is in every repository, and holds nobody's manifests.
		if entry.Name() == ".git" {
			continue
		}
		path := filepath.Join(folder, entry.Name())
		reason := whyPassedOver(path, entry, output)
		switch {
		case reason != "":
			d.passedOver = append(d.passedOver, reports.Omission{Path: path, Reason: reason})
		case entry.IsDir():
			err = d.addFolder(path, output, covered)
		case !hasManifestExtension(path):
		case covered:
			d.covered = append(d.covered, path)
		default:
			d.plain = append(d.plain, path)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// whyPassedOver is empty for what is read, and for a file that could be no manifest anyway.
func whyPassedOver(path string, entry fs.DirEntry, output string) string {
	hidden := strings.HasPrefix(entry.Name(), ".")
	target, err := os.Stat(path)
	switch {
	case entry.IsDir() && canonical(path) == output:
		return reasonOutput
	case entry.IsDir() && hidden:
		return reasonHiddenFolder
	case entry.IsDir():
		return ""
	case err == nil && target.IsDir():
		return reasonLink
	case err != nil && !hasManifestExtension(path):
		return reasonBrokenLink
	case !hasManifestExtension(path):
		return ""
	case hidden:
		return reasonHiddenFile
	case err == nil && !target.Mode().IsRegular():
		return reasonSpecial
	}
	return ""
}

func hasManifestExtension(file string) bool {
	return slices.Contains(manifest.Extensions, strings.ToLower(filepath.Ext(file)))
}

func isKustomization(file string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(file))
}

// canonical returns the one name that all paths to a file share.
func canonical(path string) string {
	absolute, _ := filepath.Abs(path)
	resolved, err := filepath.EvalSymlinks(absolute)
	if err != nil {
		return absolute
	}
	return resolved
}
