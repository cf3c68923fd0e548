package manifest

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"regexp"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	kubeyaml "k8s.io/apimachinery/pkg/util/yaml"
)

// A section is the text between two "---" lines.
type section struct {
	text []byte
	// firstLine is the line of the file on which it starts.
	firstLine int
}

// Documents splits data into its documents, leaving out the empty ones.
func Documents(file string, data []byte) ([]Document, error) {
	documents, faults := readDocuments(data, newInspector(file))
	if len(faults) > 0 {
		return nil, faults[0]
	}
	return documents, nil
}

// maxFaults is how many broken documents of one file are reported before the rest is given up.
const maxFaults = 10

// readDocuments goes on after a broken document only if the inspector is tolerant, and never past a limit.
func readDocuments(data []byte, limits *inspector) (all []Document, faults []error) {
	text, err := decodeText(limits.file, data)
	if err != nil {
		return nil, []error{err}
	}
	limits.notUTF8 = lostInDecoding(data, text)
	sections := kubeyaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(text)))
	line := 1
	for {
		next, err := sections.Read()
		if errors.Is(err, io.EOF) {
			return all, faults
		}
		if err != nil {
			return all, append(faults, separatorError(limits.file, text))
		}
		documents, fault := readSection(section{text: next, firstLine: line}, limits)
		if fault != nil {
			faults = append(faults, fault)
			if !limits.tolerant || fault.Parsed || len(faults) == maxFaults {
				return all, faults
			}
		}
		all = append(all, documents...)
		// The reader drops the line that ends a section.
		line += countLines(next) + 1
	}
}

const byteOrderMark = "\ufeff"

// decodeText turns bytes into text with the call that kubectl uses.
func decodeText(file string, data []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	if err != nil {
		return nil, &Error{File: file, Message: err.Error()}
	}
	// Files that were joined with cat each keep their mark.
	text = bytes.ReplaceAll(text, []byte("\n"+byteOrderMark), []byte("\n"))
	text = bytes.ReplaceAll(text, []byte("}"+byteOrderMark+"{"), []byte("}{"))
	return text, nil
}

// lostInDecoding reports whether decodeText has replaced some bytes of data.
func lostInDecoding(data, text []byte) bool {
	return bytes.Count(text, []byte(undecodable)) > bytes.Count(data, []byte(undecodable))
}

func countLines(text []byte) int { return bytes.Count(text, []byte("\n")) }

var crowdedSeparator = regexp.MustCompile(`(?m)^---[ \t]*[^#\s]`)

// separatorError explains the one thing that kubectl's reader of sections refuses.
func separatorError(file string, text []byte) error {
	fault := &Error{File: file, Message: `only a comment may follow "---" on its line: kubectl refuses anything else`}
	found := crowdedSeparator.FindIndex(text)
	if found != nil {
		fault.Line = 1 + countLines(text[:found[0]])
	}
	return fault
}

// readSection returns the values of a JSON stream, or else one YAML document, or none.
func readSection(s section, limits *inspector) ([]Document, *Error) {
	values, notJSON := splitJSON(s, limits.file)
	if values != nil && notJSON == nil {
		return readJSON(values, limits)
	}
	// What starts with a brace and is not JSON may still be YAML.
	documents, fault := readYAML(s, limits)
	if fault == nil {
		return documents, nil
	}
	cause := likelyCause(s, fault)
	if cause != nil {
		return nil, cause
	}
	if notJSON != nil && !fault.Parsed {
		return nil, notJSON
	}
	return nil, fault
}

func readYAML(s section, limits *inspector) ([]Document, *Error) {
	outlines, fault := outlineYAML(s, limits)
	if fault != nil || len(outlines) == 0 {
		return nil, fault
	}
	if len(outlines) > 1 {
		const unseen = `kubectl would not see this document: the lines around its "---" must end in LF or CRLF`
		return nil, limits.refuse(outlines[1].Line, unseen)
	}
	return []Document{{File: limits.file, outline: outlines[0], text: s.text}}, nil
}

// outlineYAML returns the outline of each document that is not empty.
func outlineYAML(s section, limits *inspector) ([]*yaml.Node, *Error) {
	fault := limits.admit(s)
	if fault != nil {
		return nil, fault
	}
	var outlines []*yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(s.text))
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return outlines, nil
		}
		if err != nil {
			return nil, syntaxError(limits.file, s, err)
		}
		root := document.Content[0]
		shiftLines(root, s.firstLine-1)
		_, fault = limits.inspect(root, 1)
		if fault != nil {
			return nil, fault
		}
		if root.Tag != "!!null" {
			outlines = append(outlines, root)
		}
	}
}

func shiftLines(node *yaml.Node, by int) {
	node.Line += by
	for _, inner := range node.Content {
		shiftLines(inner, by)
	}
}
