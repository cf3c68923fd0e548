package check

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/odhsim/odhsim/internal/manifest"
	"github.com/odhsim/odhsim/internal/reports"
)

const (
	// contextLines are shown on each side of a finding's own.
	contextLines = 2
	// longestLine keeps a file that is all on one line out of the reports.
	longestLine = 160
	// longestDocument, in lines, bounds the search for Secrets that each finding costs.
	longestDocument = 2000
)

// AddSources gives each error and warning its lines, and its file's path from the root of its repository.
func AddSources(result *reports.Result) {
	files := map[string][]string{}
	for _, finding := range result.Findings() {
		if finding.Level == reports.Note || finding.File == "" || finding.File == stdinName {
			continue
		}
		finding.PathInRepository = pathInRepository(finding.File)
		lines, read := files[finding.File]
		if !read {
			lines = manifest.Lines(finding.File)
			files[finding.File] = lines
		}
		// An old manifest's file may now hold something else.
		if !strings.HasSuffix(finding.Object, oldSuffix) {
			finding.Source = excerpt(lines, finding.Line)
		}
	}
}

// stdinName is the file of what was piped in.
const stdinName = "stdin"

var (
	// mayHoldSecret matches a Secret, a generator of one, and a patch of one's values.
	mayHoldSecret = regexp.MustCompile(`(?i)kind\W+\w*Secret\b|secretGenerator|stringData|literals|path\W+/data\b|(?m:^\W?data\W?:)`)
	// isManifest tells an object or a patch from other YAML, such as a chart's values, which may hold passwords.
	isManifest = regexp.MustCompile(`\b(apiVersion|op)["']?\s*:|(?m:^["{ ]{0,3}kind"?\s*:)`)
)

// excerpt stays within the line's own YAML document, and is empty if that could hold a Secret's values.
func excerpt(lines []string, line int) reports.Excerpt {
	at := line - 1
	if at < 0 || at >= len(lines) {
		return reports.Excerpt{}
	}
	isSeparator := func(text string) bool { return strings.HasPrefix(text, "---") }
	start := at
	for start > 0 && !isSeparator(lines[start-1]) {
		start--
	}
	end := len(lines)
	next := slices.IndexFunc(lines[at+1:], isSeparator)
	if next >= 0 {
		end = at + 1 + next
	}
	if end-start > longestDocument {
		return reports.Excerpt{}
	}
	document := strings.Join(lines[start:end], "\n")
	if len(document) > longestDocument*longestLine || mayHoldSecret.MatchString(document) || !isManifest.MatchString(document) {
		return reports.Excerpt{}
	}
	start = max(start, at-contextLines)
	end = min(end, at+contextLines+1)
	var shown []string
	for _, text := range lines[start:end] {
		shown = append(shown, fmt.Sprintf("%.*s", longestLine, text))
	}
	return reports.Excerpt{FirstLine: start + 1, Text: strings.Join(shown, "\n")}
}

// pathInRepository goes by the nearest Git checkout that holds the working folder, so that a submodule's files keep their
// prefix, or else by the one that holds the file. It is empty outside any.
func pathInRepository(file string) string {
	absolute, err := filepath.Abs(file)
	if err != nil {
		return ""
	}
	working, _ := os.Getwd()
	for _, folder := range []string{working, absolute} {
		root := checkoutAround(folder)
		relative, err := filepath.Rel(root, absolute)
		if root != "" && err == nil && filepath.IsLocal(relative) {
			return filepath.ToSlash(relative)
		}
	}
	return ""
}

func checkoutAround(folder string) string {
	for {
		_, err := os.Lstat(filepath.Join(folder, ".git"))
		if err == nil {
			return folder
		}
		if filepath.Dir(folder) == folder {
			return ""
		}
		folder = filepath.Dir(folder)
	}
}
