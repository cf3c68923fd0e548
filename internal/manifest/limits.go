package manifest

import (
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"
)

// The limits on one file.
const (
	MaxBytes     = 16 << 20
	MaxDepth     = 100
	MaxDocuments = 100_000
	// MaxValues is how many fields and list items a file may have.
	MaxValues = 1_000_000
	// MaxAliased is how many values aliases may add to a file.
	MaxAliased = 200_000
)

const (
	// complexKey is also what a template's double braces look like to a parser.
	complexKey = "a key must be text"
	// undecodable is what takes the place of a byte that is not UTF-8.
	undecodable = "\ufffd"
	// bytesPerValue is how much text counts as one more value when an alias repeats it.
	bytesPerValue = 100
)

// An extent is how large a node is with its aliases expanded.
type extent struct{ values, height int }

// An inspector refuses a file that is too large, too deep or ambiguous, without expanding anything.
type inspector struct {
	file string
	// notUTF8 is set if some of the file's bytes could not be decoded.
	notUTF8 bool

	// tolerant has duplicate keys collected in duplicates, and not refused.
	tolerant   bool
	duplicates []*Error

	documents, values, aliased int
	// anchored holds the extent of each node that an alias may refer to.
	anchored map[*yaml.Node]extent
}

func newInspector(file string) *inspector {
	return &inspector{file: file, anchored: map[*yaml.Node]extent{}}
}

// admit looks at a document before it is parsed, since a parser takes hundreds of bytes for each value.
func (in *inspector) admit(s section) *Error {
	in.documents++
	if in.documents > MaxDocuments {
		return in.refuse(s.firstLine, "more than the limit of %d documents", MaxDocuments)
	}
	expected := in.values
	for index, line := range structuralLines(s.text) {
		expected += countValueMarks(line)
		if expected > MaxValues {
			return in.tooManyValues(s.firstLine + index)
		}
	}
	return nil
}

// countValueMarks estimates a line's fields and items from its punctuation, leaving out what is in double quotes.
func countValueMarks(line []byte) int {
	inFlow := 0
	inBlock := 0
	quoted := false
	for i := 0; i < len(line); i++ {
		char := line[i]
		endsWord := i+1 == len(line) || line[i+1] <= ' '
		switch {
		case char == '"':
			quoted = !quoted
		case quoted && char == '\\':
			i++
		case quoted:
		case char == ',', char == '[', char == '{':
			inFlow++
		case endsWord && (char == '-' || char == ':' || char == '?'):
			inBlock++
		}
	}
	// A field in braces has both a colon and a comma, and is one value.
	return max(inFlow, inBlock)
}

func (in *inspector) inspect(node *yaml.Node, depth int) (extent, *Error) {
	size, fault := in.ownExtent(node)
	if fault != nil {
		return size, fault
	}
	if depth+size.height-1 > MaxDepth {
		return size, in.refuse(node.Line, "nested deeper than the limit of %d levels", MaxDepth)
	}
	fault = in.checkContent(node)
	if fault != nil {
		return size, fault
	}
	for _, inner := range node.Content {
		innerSize, fault := in.inspect(inner, depth+1)
		if fault != nil {
			return size, fault
		}
		size.values += innerSize.values
		size.height = max(size.height, innerSize.height+1)
	}
	if node.Anchor != "" {
		in.anchored[node] = size
	}
	return size, nil
}

// ownExtent measures a node without its children, or for an alias all that it stands for.
func (in *inspector) ownExtent(node *yaml.Node) (extent, *Error) {
	if node.Kind != yaml.AliasNode {
		return extent{values: 1 + len(node.Value)/bytesPerValue, height: 1}, nil
	}
	size, complete := in.anchored[node.Alias]
	if !complete {
		return size, in.refuse(node.Line, "alias *%s refers to a value that contains it", node.Value)
	}
	in.aliased += size.values
	if in.aliased > MaxAliased {
		return size, in.refuse(node.Line, "aliases expand past the limit of %d values", MaxAliased)
	}
	return size, nil
}

func (in *inspector) checkContent(node *yaml.Node) *Error {
	// kubectl would store such text damaged. In a comment it does no harm.
	if in.notUTF8 && strings.Contains(node.Value, undecodable) {
		return &Error{File: in.file, Line: node.Line, Message: "this text is not UTF-8: save the file as UTF-8"}
	}
	if node.Kind == yaml.MappingNode {
		in.values += len(node.Content) / 2
	} else {
		in.values += len(node.Content)
	}
	if in.values > MaxValues {
		return in.tooManyValues(node.Line)
	}
	if node.Kind == yaml.MappingNode {
		return in.checkKeys(node)
	}
	return nil
}

func (in *inspector) checkKeys(mapping *yaml.Node) *Error {
	firstLines := map[string]int{}
	for i := 0; i < len(mapping.Content); i += 2 {
		key := mapping.Content[i]
		if key.Kind == yaml.MappingNode || key.Kind == yaml.SequenceNode {
			return in.refuse(key.Line, complexKey)
		}
		first, repeated := firstLines[key.Value]
		if repeated && key.Tag != "!!merge" {
			fault := in.refuse(key.Line, "duplicate key %q, first set on line %d", key.Value, first)
			fault.Duplicate = true
			if !in.tolerant {
				return fault
			}
			in.duplicates = append(in.duplicates, fault)
		}
		firstLines[key.Value] = key.Line
	}
	return nil
}

func (in *inspector) tooManyValues(line int) *Error {
	return in.refuse(line, "more than the limit of %d fields and list items", MaxValues)
}

func (in *inspector) refuse(line int, format string, args ...any) *Error {
	return &Error{File: in.file, Line: line, Message: fmt.Sprintf(format, args...), Parsed: true}
}
