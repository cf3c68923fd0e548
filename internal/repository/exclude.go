package repository

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gobwas/glob"
)

// A pattern matches paths below a folder. As in .gitignore, * stays within a name and ** does not, a pattern without
// a slash matches a name at any depth, and what matches a folder matches all that is in it.
type pattern struct {
	folder   string
	glob     glob.Glob
	anywhere bool
}

func newPattern(folder, text string) (pattern, error) {
	text = strings.TrimSuffix(filepath.ToSlash(text), "/")
	anywhere := !strings.Contains(text, "/")
	text = strings.TrimPrefix(path.Clean(text), "/")
	// "**/" also stands for no folder at all.
	compiled, err := glob.Compile(strings.ReplaceAll(text, "**/", "{,**/}"), '/')
	if err != nil {
		return pattern{}, fmt.Errorf("%q is no pattern: %w", text, err)
	}
	return pattern{folder: canonical(folder), glob: compiled, anywhere: anywhere}, nil
}

func (p pattern) matches(file string) bool {
	relative, err := filepath.Rel(p.folder, canonical(file))
	if err != nil || p.anywhere && !filepath.IsLocal(relative) {
		return false
	}
	for name := filepath.ToSlash(relative); name != "."; name = path.Dir(name) {
		if p.glob.Match(name) || p.anywhere && p.glob.Match(path.Base(name)) {
			return true
		}
	}
	return false
}

type exclusions []pattern

// add has each of the patterns hold below a folder.
func (e *exclusions) add(folder string, patterns []string) error {
	for _, text := range patterns {
		compiled, err := newPattern(folder, text)
		if err != nil {
			return err
		}
		*e = append(*e, compiled)
	}
	return nil
}

func (e exclusions) match(file string) bool {
	return slices.ContainsFunc(e, func(p pattern) bool { return p.matches(file) })
}
