package manifest

import (
	"bytes"
	"iter"
	"regexp"

	kubeyaml "sigs.k8s.io/yaml"
)

// grammarFault matches the errors for which the YAML libraries count lines from 0.
var grammarFault = regexp.MustCompile(`^did not find expected (key|node content|'-' indicator|',' or|<document start>)`)

// syntaxError gives a parser's error its line in the file.
func syntaxError(file string, s section, err error) *Error {
	line, message := splitMessage(err.Error())
	if grammarFault.MatchString(message) {
		// The outline's parser names the start of the enclosing block, and kubectl's the place itself.
		_, precise := kubeyaml.YAMLToJSON(s.text)
		if precise != nil {
			line, _ = splitMessage(precise.Error())
		}
		line++
	}
	// A fault at the very end is reported on a line past the last one.
	lastLine := 1 + countLines(bytes.TrimSuffix(s.text, []byte("\n")))
	line = max(1, min(line, lastLine))
	return &Error{File: file, Line: s.firstLine + line - 1, Message: message}
}

// likelyCauses are what makes a file that looks right fail to parse.
var likelyCauses = []struct {
	line    *regexp.Regexp
	message string
}{
	// Braces do no harm in the middle of a word, as in a ServingRuntime's --name={{.Name}}.
	{
		regexp.MustCompile(`^[\s-]*("?[\w./-]+"?:\s+)?\{[{%]`),
		"this is an unrendered template, not YAML: render it first, with helm template for example",
	},
	{regexp.MustCompile("^```"), "this is a Markdown code fence, not YAML: remove it"},
	{regexp.MustCompile(`^ *\t\s*\S`), "this line is indented with a tab, and YAML needs spaces"},
	{regexp.MustCompile(`^[ \w-]*:?\x{a0}`), "this line has a no-break space, and YAML needs a plain one"},
	{regexp.MustCompile(`^\s*/[/*]`), "neither JSON nor YAML has this kind of comment: remove it"},
	{regexp.MustCompile(`^%(YAML|TAG) `), "kubectl cannot read a YAML directive: remove this line"},
}

// likelyCause returns a plainer reason for a syntax error, or nil.
func likelyCause(s section, fault *Error) *Error {
	if fault.Parsed && fault.Message != complexKey {
		return nil
	}
	var earliest *Error
	for _, cause := range likelyCauses {
		suspects := matchingLines(s.text, cause.line)
		if len(suspects) == 0 || failsWithout(s, suspects, fault) {
			continue
		}
		line := s.firstLine + suspects[0]
		if earliest == nil || line < earliest.Line {
			earliest = &Error{File: fault.File, Line: line, Message: cause.message}
		}
	}
	return earliest
}

func matchingLines(text []byte, pattern *regexp.Regexp) []int {
	var indexes []int
	// In JSON a tab is as good as a space.
	isJSON := jsonStart.Match(text)
	for index, line := range structuralLines(text) {
		if isJSON {
			line = bytes.TrimLeft(line, " \t")
		}
		if pattern.Match(line) {
			indexes = append(indexes, index)
		}
	}
	return indexes
}

// failsWithout reports whether a section has the very same fault with some lines emptied, which clears them of blame.
func failsWithout(s section, indexes []int, fault *Error) bool {
	var text []byte
	index := 0
	for line := range bytes.Lines(s.text) {
		if len(indexes) > 0 && indexes[0] == index {
			indexes = indexes[1:]
			line = []byte("\n")
		}
		text = append(text, line...)
		index++
	}
	_, again := outlineYAML(section{text: text, firstLine: s.firstLine}, newInspector(fault.File))
	return again != nil && *again == *fault
}

var blockHeader = regexp.MustCompile(`^[^#]*[:-] +[|>][-+0-9]*\s*$`)

// structuralLines yields the lines that are outside block scalars, each with its index from 0.
func structuralLines(text []byte) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		index := -1
		// blockIndent is the least indentation of a line of the current block scalar, or 0 outside one.
		blockIndent := 0
		afterHeader := false
		for line := range bytes.Lines(text) {
			index++
			if len(bytes.TrimSpace(line)) == 0 {
				continue
			}
			indent := len(line) - len(bytes.TrimLeft(line, " "))
			if blockIndent > 0 && indent >= blockIndent {
				if afterHeader {
					blockIndent = indent
				}
				afterHeader = false
				continue
			}
			blockIndent = 0
			afterHeader = bytes.ContainsAny(line, "|>") && blockHeader.Match(line)
			if afterHeader {
				blockIndent = indent + 1
			}
			if !yield(index, line) {
				return
			}
		}
	}
}
