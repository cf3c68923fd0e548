package repository

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/odhsim/odhsim/internal/manifest"
	"github.com/odhsim/odhsim/internal/reports"
)

// A tree is one reading of a repository. Each file is parsed once, and each overlay is built once.
type tree struct {
	Options
	// paths are those that the user has named.
	paths []string
	// root is the canonical path of the top of the repository, which Argo CD's paths start from.
	root     string
	config   *config
	excluded exclusions
	// forgiving is set if not even a named file that cannot be read ends the reading.
	forgiving bool

	files          map[string]*file
	kustomizations map[string]*kustomization
	overlays       map[string]*part
	// used holds the canonical path of each file and chart that an overlay, an Application or the configuration takes in.
	used       map[string]bool
	origins    origins
	passedOver []reports.Omission
	// problems are those that belong to no part.
	problems []reports.Remark
}

// A part is an overlay, a chart or a plain file: the least that goes to a cluster as a whole.
type part struct {
	// path is as the user would write it.
	path     string
	objects  []manifest.Object
	strays   []manifest.Document
	problems []reports.Remark
	// plain is set for a file.
	plain bool
	// partial is set if something was left out of it.
	partial bool
	// aside is set if nothing deploys it, so that it is judged but nothing else may count on it.
	aside bool
	// unused is set for a file below a kustomization that does not name it.
	unused bool
	// inView is set for a part of one of the configuration's clusters, if the user has asked about it.
	inView bool
}

// Topics of the problems of an input.
const (
	topicCycle      = "cycle"
	topicDeleted    = "deleted"
	topicUnused     = "unused"
	topicDuplicate  = "duplicate key"
	topicNotBuilt   = "not built"
	topicPlugin     = "plugin"
	topicRemote     = "remote"
	topicUnreadable = "unreadable"
	topicWaiver     = "stale waiver"
)

// problemFrom takes the place from the error, if it has one, and else names the path.
func problemFrom(err error, path, topic string, level reports.Level) reports.Remark {
	fault, placed := errors.AsType[*manifest.Error](err)
	if !placed {
		return reports.Remark{Level: level, Topic: topic, File: path, Text: err.Error()}
	}
	if fault.Duplicate {
		topic = topicDuplicate
	}
	return reports.Remark{Level: level, Topic: topic, File: fault.File, Line: fault.Line, Text: fault.Message}
}

func errorIf(certain bool) reports.Level {
	if certain {
		return reports.Error
	}
	return reports.Warning
}

func (t *tree) passOver(path, reason string) {
	t.passedOver = append(t.passedOver, reports.Omission{Path: path, Reason: reason})
}

func (t *tree) judges(obj manifest.Object) bool { return t.WorthJudging([]manifest.Object{obj}) }

// isNamed reports whether the user has named this very file or folder.
func (t *tree) isNamed(path string) bool {
	return slices.ContainsFunc(t.paths, func(named string) bool {
		if manifest.IsKustomization(named) {
			named = filepath.Dir(named)
		}
		return canonical(named) == canonical(path)
	})
}

// inScope reports whether a path is at or below one that the user has named.
func (t *tree) inScope(path string) bool {
	return t.isNamed(path) || slices.ContainsFunc(t.paths, func(named string) bool { return holds(named, path) })
}

// shown writes a path as the user has written the first one: in full, or from the working folder.
func (t *tree) shown(path string) string {
	relative, err := filepath.Rel(canonical("."), canonical(path))
	if err != nil || filepath.IsAbs(t.paths[0]) {
		return canonical(path)
	}
	return relative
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

// holds reports whether a folder is, or is above, a path.
func holds(folder, path string) bool {
	relative, err := filepath.Rel(canonical(folder), canonical(path))
	return err == nil && filepath.IsLocal(relative)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// folderOf returns the canonical path of a folder, or of the one that a file is in.
func folderOf(path string) string {
	if isFolder(path) {
		return canonical(path)
	}
	return canonical(filepath.Dir(path))
}

// rootOf returns the top of the Git work tree that a path is in. Outside one it is the working folder, if that holds the path.
func rootOf(path string) string {
	start := folderOf(path)
	for folder := start; folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if exists(filepath.Join(folder, ".git")) {
			return folder
		}
	}
	if holds(".", start) {
		return canonical(".")
	}
	return start
}
