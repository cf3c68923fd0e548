package reports

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"
)

// WriteJSON writes the model itself.
func (r *Result) WriteJSON(w io.Writer) error { return writeJSON(w, r) }

func writeJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

// A File is a name in an output folder, and what writes its content.
type File struct {
	Name  string
	Write func(io.Writer) error
}

func fileOf(name string, content []byte) File {
	return File{name, func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	}}
}

// Files lists every format.
func (r *Result) Files() []File {
	files := []File{{ResultFile, r.WriteJSON}, {junitFile, r.WriteJUnit}, {htmlFile, r.WriteHTML}, {markdownFile, r.WriteMarkdown}}
	if slices.ContainsFunc(r.Cases, func(c Case) bool { return len(c.Steps) > 0 }) {
		files = append(files, File{cucumberFile, r.WriteCucumber})
	}
	if r.Bench != nil {
		files = append(files, r.Bench.files()...)
	}
	files = append(files, r.Patches.files()...)
	if r.Certificate != nil {
		files = append(files, File{CertificateFile, r.Certificate.Write})
	}
	for _, c := range r.Cases {
		if c.Reproducer != "" && filepath.IsLocal(c.File) && filepath.Ext(c.File) == ".feature" {
			files = append(files, fileOf(c.File, []byte(c.Reproducer)))
		}
	}
	return files
}

// Save writes files into dir. Earlier ones are replaced only once all the new ones are whole.
func Save(dir string, files ...File) error {
	var written []*renameio.PendingFile
	for _, file := range files {
		path := filepath.Join(dir, file.Name)
		err := os.MkdirAll(filepath.Dir(path), 0o755)
		if err != nil {
			return fmt.Errorf("making the folder for %s: %w", file.Name, err)
		}
		pending, err := renameio.NewPendingFile(path, renameio.WithTempDir(dir), renameio.WithPermissions(0o644))
		if err != nil {
			return fmt.Errorf("creating %s: %w", path, err)
		}
		defer func() { _ = pending.Cleanup() }()
		err = file.Write(pending)
		if err != nil {
			return fmt.Errorf("writing %s: %w", path, err)
		}
		written = append(written, pending)
	}
	for _, pending := range written {
		err := pending.CloseAtomicallyReplace()
		if err != nil {
			return fmt.Errorf("putting the new files in place: %w", err)
		}
	}
	return nil
}

// Load reads a result from its file, or from the folder that holds it.
func Load(path string) (*Result, error) {
	info, err := os.Stat(path)
	if err == nil && info.IsDir() {
		path = filepath.Join(path, ResultFile)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	result := &Result{}
	err = json.Unmarshal(data, result)
	if err != nil {
		return nil, fmt.Errorf("%s is not an odhsim result: %w", path, err)
	}
	if result.Version != FormatVersion {
		return nil, fmt.Errorf("%s has format version %d, and this odhsim reads %d", path, result.Version, FormatVersion)
	}
	return result, nil
}
