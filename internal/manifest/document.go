// Package manifest reads users' YAML and JSON as kubectl does, within limits, and remembers the line of everything in it.
//
// Each document is parsed twice. The first time gives its outline: a tree that knows lines, has no alias expanded, and is
// held to the limits. Only then does kubectl's decoder get the same text, and say what it means.
package manifest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"

	"go.yaml.in/yaml/v3"
	kubejson "k8s.io/apimachinery/pkg/util/json"
	kubeyaml "k8s.io/apimachinery/pkg/util/yaml"
)

// kubectlLookahead is how many bytes kubectl looks at to tell JSON from YAML.
const kubectlLookahead = 4096

// A Document is one YAML document, one value of a JSON stream, or one item of a list.
type Document struct {
	File string
	// outline is nil for a document that comes from no file.
	outline *yaml.Node
	// text is empty for an item of a list.
	text []byte
}

// Line returns the line of the field at path, or of its nearest ancestor that exists. A number indexes a list.
func (d Document) Line(path ...string) int {
	if d.outline == nil {
		return 0
	}
	node := d.outline
	line := node.Line
	for _, segment := range path {
		key, value := child(node, segment)
		if value == nil {
			break
		}
		node = value
		line = key.Line
	}
	return line
}

// Has reports whether the document sets the field at path.
func (d Document) Has(path ...string) bool {
	node := d.outline
	for _, segment := range path {
		if node == nil {
			return false
		}
		_, node = child(node, segment)
	}
	return node != nil
}

// Errorf returns an error at the field at path.
func (d Document) Errorf(path []string, format string, args ...any) error {
	return &Error{File: d.File, Line: d.Line(path...), Message: fmt.Sprintf(format, args...), Parsed: true}
}

// Value returns the document as kubectl would read it, so that an unquoted "no" is false.
// An item of a list has no text of its own, and is null.
func (d Document) Value() (any, error) {
	if len(d.text) == 0 {
		return nil, nil
	}
	var converted json.RawMessage
	err := kubeyaml.NewYAMLOrJSONDecoder(bytes.NewReader(d.text), kubectlLookahead).Decode(&converted)
	if err != nil {
		return nil, d.Errorf(nil, "%v", err)
	}
	if len(converted) == 0 {
		return nil, nil
	}
	var value any
	err = kubejson.Unmarshal(converted, &value)
	if err != nil {
		return nil, d.Errorf(nil, "%v", err)
	}
	path, err := findOversizedQuantity(value, nil)
	if err != nil {
		return nil, &Error{File: d.File, Line: d.Line(path...), Message: err.Error(), Parsed: true, Quantity: true}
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

// item returns the document of one of a list's items.
func (d Document) item(index int) Document {
	item := Document{File: d.File, outline: d.outline}
	for _, segment := range []string{"items", strconv.Itoa(index)} {
		_, inner := child(item.outline, segment)
		if inner != nil {
			item.outline = inner
		}
	}
	return item
}

// child returns a field of a mapping, or an item of a list, which stands for its own key. Both are nil if there is none.
func child(node *yaml.Node, segment string) (key, value *yaml.Node) {
	if node.Kind == yaml.SequenceNode {
		i, err := strconv.Atoi(segment)
		if err != nil || i < 0 || i >= len(node.Content) {
			return nil, nil
		}
		return node.Content[i], node.Content[i]
	}
	for i := 0; i+1 < len(node.Content); i += 2 {
		if node.Content[i].Value == segment {
			return node.Content[i], node.Content[i+1]
		}
	}
	return nil, nil
}
