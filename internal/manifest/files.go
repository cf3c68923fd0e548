package manifest

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Extensions are those of the files that hold manifests.
var Extensions = []string{".yaml", ".yml", ".json"}

// ReadFile returns a file's content, unless it is past the size limit.
func ReadFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return Read(path, file)
}

// Read returns a stream's content, unless it is past the size limit.
func Read(name string, r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, MaxBytes+1))
	if len(data) > MaxBytes {
		return nil, &Error{File: name, Message: fmt.Sprintf("larger than the limit of %d MiB", MaxBytes>>20)}
	}
	return data, err
}

// Load returns the objects in the given files, and in the YAML and JSON files below the given folders.
func Load(paths ...string) ([]Object, error) {
	var all []Object
	for _, path := range paths {
		files, err := Files(path, Extensions...)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			data, err := ReadFile(file)
			if err != nil {
				return nil, err
			}
			objects, err := Objects(file, data)
			if err != nil {
				return nil, err
			}
			all = append(all, objects...)
		}
	}
	return all, nil
}

// Files returns path if it is a file, or else the files below it that have one of the extensions. Hidden ones are left out.
func Files(path string, extensions ...string) ([]string, error) {
	info, err := os.Stat(path)
	if err != nil || !info.IsDir() {
		return []string{path}, err
	}
	var files []string
	err = fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		hidden := name != "." && strings.HasPrefix(entry.Name(), ".")
		if hidden && entry.IsDir() {
			return fs.SkipDir
		}
		wanted := slices.Contains(extensions, strings.ToLower(filepath.Ext(name)))
		if wanted && !hidden && !entry.IsDir() {
			files = append(files, filepath.Join(path, name))
		}
		return nil
	})
	return files, err
}
