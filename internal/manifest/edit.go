package manifest

import (
	"errors"
	"io"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// An Edit changes one field of an object. With neither a Value nor a NewKey, it removes the field.
type Edit struct {
	Path []string
	// Value is set there, and the fields above it are added if they are missing.
	Value string
	// NewKey renames the field.
	NewKey string
}

// ErrNotEditable says that a text is written in a way in which an edit cannot be made on a few lines, such as with an alias.
var ErrNotEditable = errors.New("the edit cannot be made in this text")

// ObjectAt returns the position, among the objects of a YAML text, of the last one that starts at or before a line.
// It is -1 if that one is not of the kind.
func ObjectAt(text string, line int, kind string) int {
	objects := objectsOf(text)
	for i, obj := range slices.Backward(objects) {
		if obj.Line > line {
			continue
		}
		_, written := child(obj, "kind")
		if written != nil && written.Value == kind {
			return i
		}
		break
	}
	return -1
}

// objectsOf returns the documents of a text, with each list replaced by its items. There are none if it is not YAML.
func objectsOf(text string) []*yaml.Node {
	var objects []*yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return objects
		}
		if err != nil {
			return nil
		}
		root := document.Content[0]
		_, items := child(root, "items")
		if items != nil && items.Kind == yaml.SequenceNode {
			objects = append(objects, items.Content...)
		} else {
			objects = append(objects, root)
		}
	}
}

// Apply returns a text with the edit made in one of its objects. All other lines stay as they are, comments included.
func (e Edit) Apply(text string, position int) (string, error) {
	objects := objectsOf(text)
	if position < 0 || position >= len(objects) {
		return "", ErrNotEditable
	}
	wanted := valuesOf(objects)
	if wanted == nil || !e.applyToValue(wanted[position]) {
		return "", ErrNotEditable
	}
	s := surgery{lines: strings.SplitAfter(text, "\n"), newline: "\n"}
	if strings.Contains(text, "\r\n") {
		s.newline = "\r\n"
	}
	err := s.make(e, objects[position])
	if err != nil {
		return "", err
	}
	// YAML has more forms than the surgery knows, so the result is read back.
	edited := strings.Join(s.lines, "")
	if !reflect.DeepEqual(valuesOf(objectsOf(edited)), wanted) {
		return "", ErrNotEditable
	}
	return edited, nil
}

func valuesOf(objects []*yaml.Node) []any {
	values := make([]any, len(objects))
	for i, obj := range objects {
		if obj.Decode(&values[i]) != nil {
			return nil
		}
	}
	return values
}

// applyToValue reports whether the object has a place for the edit.
func (e Edit) applyToValue(object any) bool {
	fields, isObject := object.(map[string]any)
	if !isObject {
		return false
	}
	key := e.Path[0]
	inner, exists := fields[key]
	if !exists && e.Value == "" {
		return false
	}
	if len(e.Path) > 1 {
		if !exists {
			fields[key] = map[string]any{}
		}
		e.Path = e.Path[1:]
		return e.applyToValue(fields[key])
	}
	delete(fields, key)
	if e.Value != "" {
		fields[key] = e.Value
	}
	if e.NewKey != "" {
		fields[e.NewKey] = inner
	}
	return true
}
