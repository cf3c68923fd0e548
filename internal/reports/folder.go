package reports

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// A Folder is where a command leaves its reports. It may hold other people's files too, which are never replaced or deleted.
type Folder string

func (f Folder) path(name string) string { return filepath.Join(string(f), name) }

// Check refuses a folder in which a command would have to replace a file that odhsim did not write.
func (f Folder) Check(command string) error {
	info, err := os.Stat(string(f))
	if err == nil && !info.IsDir() {
		return fmt.Errorf("%s is not a folder: choose another --out", f)
	}
	var problems []error
	for _, file := range fixedFiles {
		if file.commands == nil || slices.Contains(file.commands, command) {
			problems = append(problems, f.checkReplaceable(file.name))
		}
	}
	return errors.Join(problems...)
}

func (f Folder) checkReplaceable(name string) error {
	info, err := os.Lstat(f.path(name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	if info.Mode().IsRegular() && (info.Size() == 0 || f.owns(name)) {
		return nil
	}
	return fmt.Errorf("odhsim did not write %s, so it stays: move it, or choose another --out", f.path(name))
}

// HasReports reports whether an earlier run has left a verdict in the folder.
func (f Folder) HasReports() bool {
	return slices.ContainsFunc([]string{ResultFile, junitFile, htmlFile, markdownFile}, f.owns)
}

// Begin replaces the earlier reports with those of an unfinished run, so that no earlier verdict is taken for this run's,
// however it ends. The earlier result is kept under another name until a run is complete.
func (f Folder) Begin(unfinished *Result) error {
	err := f.Check(unfinished.Command)
	if err != nil {
		return err
	}
	stale := f.ownedAmong(cucumberFile, benchFile, benchAgainstFile, BeforePatchFile, AfterPatchFile, LogFile)
	if f.hasResultWorthKeeping() {
		err := os.Rename(f.path(ResultFile), f.path(previousFile))
		if err != nil {
			return fmt.Errorf("keeping the earlier result: %w", err)
		}
	}
	err = f.remove(stale)
	if err != nil {
		return err
	}
	return Save(string(f), unfinished.Files()...)
}

// hasResultWorthKeeping is false if the folder's result is only the note that a run has begun.
func (f Folder) hasResultWorthKeeping() bool {
	earlier, err := Load(string(f))
	if err != nil {
		return false
	}
	return len(earlier.Cases) > 0 || earlier.Incomplete == ""
}

// Store writes a result's reports, and a signature if one is given. It removes what is left of an earlier result, except its
// findings, which may still be wanted, and its certificate, until there is a new one.
func (f Folder) Store(result *Result, signature []byte) error {
	files := result.Files()
	if signature != nil {
		files = append(files, fileOf(SignatureFile, signature))
	}
	leftovers := []string{cucumberFile, benchFile, benchAgainstFile}
	if result.Incomplete == "" {
		leftovers = append(leftovers, previousFile)
	}
	if result.Certificate != nil && !f.holds(result.Certificate) {
		leftovers = append(leftovers, SignatureFile)
	}
	var writable []File
	var refusals []error
	for _, file := range files {
		leftovers = slices.DeleteFunc(leftovers, func(name string) bool { return name == file.Name })
		// One file that is in the way does not cost a whole run its reports.
		err := f.checkReplaceable(file.Name)
		if err != nil {
			refusals = append(refusals, err)
		} else {
			writable = append(writable, file)
		}
	}
	stale := f.ownedAmong(leftovers...)
	err := Save(string(f), writable...)
	if err != nil {
		return err
	}
	err = f.remove(stale)
	return errors.Join(err, errors.Join(refusals...))
}

// holds reports whether the folder has this very certificate, so that a signature of it is still good.
func (f Folder) holds(certificate *Certificate) bool {
	stored, err := os.ReadFile(f.path(CertificateFile))
	if err != nil {
		return false
	}
	var text bytes.Buffer
	err = certificate.Write(&text)
	return err == nil && bytes.Equal(stored, text.Bytes())
}

func (f Folder) ownedAmong(names ...string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !f.owns(name) })
}

func (f Folder) remove(names []string) error {
	for _, name := range names {
		err := os.Remove(f.path(name))
		if err != nil {
			return fmt.Errorf("removing an earlier report: %w", err)
		}
	}
	return nil
}
