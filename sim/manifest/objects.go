package manifest

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"
	kubeyaml "sigs.k8s.io/yaml"
)

// An Object is a Kubernetes object and the place that it came from.
type Object struct {
	*unstructured.Unstructured
	Source Document
}

// Value returns the document as kubectl would read it, so that an unquoted "no" is false.
func (d Document) Value() (any, error) {
	text, err := yaml.Marshal(d.root)
	if err == nil {
		text, err = kubeyaml.YAMLToJSON(text)
	}
	var value any
	if err == nil {
		err = json.Unmarshal(text, &value)
	}
	if err != nil {
		return nil, d.Errorf(nil, "%v", err)
	}
	return value, nil
}

// Value reads one YAML value; no text at all is null.
func Value(name, text string) (any, error) {
	documents, err := Documents(name, []byte(text))
	if err != nil || len(documents) == 0 {
		return nil, err
	}
	if len(documents) > 1 {
		return nil, documents[1].Errorf(nil, "only one document is expected here")
	}
	return documents[0].Value()
}

// Split returns the Kubernetes objects in data, with lists taken apart, and the documents that are something else.
func Split(file string, data []byte) (objects []Object, others []Document, err error) {
	documents, err := Documents(file, data)
	if err != nil {
		return nil, nil, err
	}
	var add func(Document, any)
	add = func(document Document, value any) {
		fields, _ := value.(map[string]any)
		obj := &unstructured.Unstructured{Object: fields}
		switch items, isList := fields["items"].([]any); {
		case isList && strings.HasSuffix(obj.GetKind(), "List"):
			for i, item := range items {
				add(document.below("items", strconv.Itoa(i)), item)
			}
		case obj.GetAPIVersion() == "" || obj.GetKind() == "":
			others = append(others, document)
		default:
			objects = append(objects, Object{obj, document})
		}
	}
	for _, document := range documents {
		value, err := document.Value()
		if err != nil {
			return nil, nil, err
		}
		add(document, value)
	}
	return objects, others, nil
}

func (d Document) below(path ...string) Document {
	for _, segment := range path {
		if _, value := child(d.root, segment); value != nil {
			d.root = value
		}
	}
	return d
}

// Objects returns the objects in data, which must hold nothing else.
func Objects(file string, data []byte) ([]Object, error) {
	objects, others, err := Split(file, data)
	if len(others) > 0 {
		return nil, others[0].Errorf(nil, "not a Kubernetes object: it needs an apiVersion and a kind")
	}
	return objects, err
}

// Load returns the objects in the given files, and in the YAML and JSON files below the given folders.
func Load(paths ...string) ([]Object, error) {
	var all []Object
	for _, path := range paths {
		files, err := Files(path, ".yaml", ".yml", ".json")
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
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return []string{path}, err
	}
	var files []string
	err := fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case name != "." && strings.HasPrefix(entry.Name(), "."):
			if entry.IsDir() {
				return fs.SkipDir
			}
		case !entry.IsDir() && slices.Contains(extensions, strings.ToLower(filepath.Ext(name))):
			files = append(files, filepath.Join(path, name))
		}
		return nil
	})
	return files, err
}
