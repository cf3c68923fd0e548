// Package manifest reads users' YAML and JSON, within limits, and remembers the line of everything in it.
package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// The limits on one file.
const (
	MaxBytes = 16 << 20
	MaxDepth = 100
	// MaxAliased is how many values aliases may add to a file.
	MaxAliased = 200_000
)

// An Error is a fault at a place in a file.
type Error struct {
	File    string
	Line    int
	Message string
	// Parsed is set if the text is YAML, and the fault is in what it holds.
	Parsed bool
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return e.File + ": " + e.Message
	}
	return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Message)
}

// A Document is one YAML document, or one item of a list.
type Document struct {
	File string
	root *yaml.Node
}

// Line returns the line of the field at path, or of its nearest ancestor that exists. A number indexes a list.
func (d Document) Line(path ...string) int {
	if d.root == nil {
		return 0
	}
	node, line := d.root, d.root.Line
	for _, segment := range path {
		key, value := child(node, segment)
		if value == nil {
			break
		}
		node, line = value, key.Line
	}
	return line
}

// Has reports whether the document sets the field at path.
func (d Document) Has(path ...string) bool {
	node := d.root
	for i := 0; i < len(path) && node != nil; i++ {
		_, node = child(node, path[i])
	}
	return node != nil
}

// Errorf returns an error at the field at path.
func (d Document) Errorf(path []string, format string, args ...any) error {
	return &Error{d.File, d.Line(path...), fmt.Sprintf(format, args...), true}
}

func child(node *yaml.Node, segment string) (key, value *yaml.Node) {
	if node.Kind == yaml.SequenceNode {
		if i, err := strconv.Atoi(segment); err == nil && i >= 0 && i < len(node.Content) {
			return node.Content[i], node.Content[i]
		}
		return nil, nil
	}
	for i := 0; i+1 < len(node.Content); i += 2 {
		if node.Content[i].Value == segment {
			return node.Content[i], node.Content[i+1]
		}
	}
	return nil, nil
}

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

// Documents splits data into its documents, leaving out the empty ones.
func Documents(file string, data []byte) ([]Document, error) {
	var documents []Document
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	limits := inspector{file: file, extents: map[*yaml.Node]extent{}}
	for {
		var node yaml.Node
		if err := decoder.Decode(&node); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, nameCause(located(file, err.Error()), data)
		}
		if _, err := limits.inspect(node.Content[0], 1); err != nil {
			return nil, nameCause(err, data)
		}
		if node.Content[0].Tag != "!!null" {
			documents = append(documents, Document{file, node.Content[0]})
		}
	}
}

var libraryError = regexp.MustCompile(`^(?:yaml: )?(?:line (\d+): )?(?s:(.*))`)

func located(file, message string) *Error {
	parts := libraryError.FindStringSubmatch(message)
	line, _ := strconv.Atoi(parts[1])
	return &Error{File: file, Line: line, Message: parts[2]}
}

// likelyCauses are what makes a file that looks right fail to parse.
var likelyCauses = []struct {
	line    *regexp.Regexp
	message string
}{
	{regexp.MustCompile(`^[^#"']*\{[{%]`), "this is an unrendered template, not YAML: render it first, with helm template for example"},
	{regexp.MustCompile("^```"), "this is a Markdown code fence, not YAML: remove it"},
	{regexp.MustCompile(`^\t+\S`), "this line is indented with a tab, and YAML needs spaces"},
	{regexp.MustCompile(`^[ \w-]*:\x{a0}`), "this line has a no-break space, and YAML needs a plain one"},
}

// nameCause replaces a syntax error with its likely cause, if the file has one.
func nameCause(err *Error, data []byte) error {
	if err.Parsed && err.Message != complexKey {
		return err
	}
	number := 0
	for line := range strings.Lines(string(data)) {
		number++
		for _, cause := range likelyCauses {
			if cause.line.MatchString(line) {
				return &Error{File: err.File, Line: number, Message: cause.message}
			}
		}
	}
	return err
}
