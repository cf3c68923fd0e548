package certify

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"sync"

	"github.com/odhsim/odhsim/internal/reports"
)

// suites lists the checks of every suite that has issued certificates, so that these can be verified for good.
// Each file has a check on a line, and is named by the start of the suite's digest.
//
//go:embed suites/*.jsonl
var suites embed.FS

// ErrUnknownSuite means that a certificate comes from an odhsim that this one does not know, such as a later one.
var ErrUnknownSuite = errors.New("it was issued with a suite that this odhsim does not know")

// suiteDigest changes with any check, and with how it is classed.
var suiteDigest = sync.OnceValue(func() string {
	checks, _ := catalogue()
	hash := sha256.New()
	_ = writeChecks(hash, checks)
	for _, c := range checks {
		for _, step := range c.scenario.Steps {
			fmt.Fprintln(hash, step.Keyword, step.Text, step.DocString)
		}
	}
	return fmt.Sprintf("sha256:%x", hash.Sum(nil))
})

func suiteFile(digest string) string {
	return fmt.Sprintf("%.16s.jsonl", strings.TrimPrefix(digest, "sha256:"))
}

func writeChecks(w io.Writer, checks []check) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	for _, c := range checks {
		err := encoder.Encode(c)
		if err != nil {
			return err
		}
	}
	return nil
}

// SuiteRecord returns the file that later versions need in order to verify today's certificates.
func SuiteRecord() reports.File {
	return reports.File{Name: suiteFile(suiteDigest()), Write: func(w io.Writer) error {
		checks, err := catalogue()
		if err != nil {
			return err
		}
		return writeChecks(w, checks)
	}}
}

// suiteWithDigest returns today's checks, or those of an earlier suite.
func suiteWithDigest(digest string) ([]check, error) {
	if digest == suiteDigest() {
		return catalogue()
	}
	return readSuite("suites/" + suiteFile(digest))
}

func readSuite(file string) ([]check, error) {
	data, err := suites.ReadFile(file)
	if err != nil {
		return nil, ErrUnknownSuite
	}
	var checks []check
	for line := range bytes.Lines(data) {
		var c check
		err := json.Unmarshal(line, &c)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
		checks = append(checks, c)
	}
	return checks, nil
}

// checkNames returns the name and the ID of every check that any suite has had.
func checkNames() (map[string]bool, error) {
	all, err := catalogue()
	if err != nil {
		return nil, err
	}
	names := map[string]bool{}
	for _, c := range all {
		names[c.Name] = true
		names[c.ID] = true
	}
	files, _ := fs.Glob(suites, "suites/*")
	for _, file := range files {
		earlier, err := readSuite(file)
		if err != nil {
			return nil, err
		}
		for _, c := range earlier {
			names[c.Name] = true
			names[c.ID] = true
		}
	}
	return names, nil
}
