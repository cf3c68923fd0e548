package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"regexp"

	"go.yaml.in/yaml/v3"
)

// jsonStart matches an object with a quoted key or none, which YAML's flow style seldom has.
var jsonStart = regexp.MustCompile(`^(?:---.*\n)?\s*\{\s*["}]`)

// splitJSON returns each value of a stream of JSON objects. Both results are nil if the text does not start as one.
func splitJSON(s section, file string) ([]section, *Error) {
	if !jsonStart.Match(s.text) {
		return nil, nil
	}
	if bytes.HasPrefix(s.text, []byte("---")) {
		_, s.text, _ = bytes.Cut(s.text, []byte("\n"))
		s.firstLine++
	}
	var values []section
	lines := lineFinder{section: s}
	decoder := json.NewDecoder(bytes.NewReader(s.text))
	// The inspector refuses the one value too many.
	for len(values) <= MaxDocuments {
		var value json.RawMessage
		err := decoder.Decode(&value)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, &Error{File: file, Line: lines.at(faultOffset(s.text, err)), Message: "not valid JSON: " + err.Error()}
		}
		start := int(decoder.InputOffset()) - len(value)
		values = append(values, section{text: value, firstLine: lines.at(start)})
	}
	return values, nil
}

// faultOffset returns where a decoder gave up.
func faultOffset(text []byte, err error) int {
	syntax, ok := errors.AsType[*json.SyntaxError](err)
	if ok {
		return int(syntax.Offset) - 1
	}
	return len(text) - 1
}

// A lineFinder gives the lines of offsets that come in order, in one pass over the text.
type lineFinder struct {
	section
	offset, linesBefore int
}

func (f *lineFinder) at(offset int) int {
	if offset > f.offset {
		f.linesBefore += countLines(f.text[f.offset:offset])
		f.offset = offset
	}
	return f.firstLine + f.linesBefore
}

func readJSON(values []section, limits *inspector) ([]Document, *Error) {
	var documents []Document
	for _, value := range values {
		fault := limits.admit(value)
		if fault != nil {
			return nil, fault
		}
		root := outlineJSON(value)
		_, fault = limits.inspect(root, 1)
		if fault != nil {
			return nil, fault
		}
		if string(value.text) != "null" {
			documents = append(documents, Document{File: limits.file, outline: root, text: value.text})
		}
	}
	return documents, nil
}

// outlineJSON returns the outline of a valid JSON value. The YAML parser cannot, since it lacks some of JSON's escapes.
func outlineJSON(value section) *yaml.Node {
	lines := lineFinder{section: value}
	decoder := json.NewDecoder(bytes.NewReader(value.text))
	decoder.UseNumber()
	top := &yaml.Node{}
	open := []*yaml.Node{top}
	for {
		token, err := decoder.Token()
		if err != nil {
			return top.Content[0]
		}
		if token == json.Delim('}') || token == json.Delim(']') {
			open = open[:len(open)-1]
			continue
		}
		node := &yaml.Node{Kind: yaml.ScalarNode, Line: lines.at(int(decoder.InputOffset()))}
		node.Value, _ = token.(string)
		parent := open[len(open)-1]
		parent.Content = append(parent.Content, node)
		switch token {
		case json.Delim('{'):
			node.Kind = yaml.MappingNode
			open = append(open, node)
		case json.Delim('['):
			node.Kind = yaml.SequenceNode
			open = append(open, node)
		}
	}
}
