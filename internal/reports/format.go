package reports

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
)

// A Format is one way to print a result. It is the value of a flag.
type Format string

// Text is the format for a terminal.
const Text Format = "text"

var resultWriters = map[Format]func(*Result, io.Writer) error{
	Text:       (*Result).WriteText,
	"json":     (*Result).WriteJSON,
	"junit":    (*Result).WriteJUnit,
	"github":   (*Result).WriteGitHub,
	"sarif":    (*Result).WriteSARIF,
	"gitlab":   (*Result).WriteGitLab,
	"html":     (*Result).WriteHTML,
	"markdown": (*Result).WriteMarkdown,
	"cucumber": (*Result).WriteCucumber,
}

// comparisonWriters are the formats that have a form of their own for a comparison.
var comparisonWriters = map[Format]func(*Comparison, io.Writer) error{
	Text:       (*Comparison).WriteText,
	"json":     (*Comparison).WriteJSON,
	"markdown": (*Comparison).WriteMarkdown,
}

// FormatNames lists the formats, for a message.
func FormatNames() string {
	var names []string
	for _, format := range slices.Sorted(maps.Keys(resultWriters)) {
		names = append(names, string(format))
	}
	return strings.Join(names, ", ")
}

func (f *Format) Type() string   { return "format" }
func (f *Format) String() string { return string(*f) }

func (f *Format) Set(name string) error {
	if resultWriters[Format(name)] == nil {
		return fmt.Errorf("choose from %s", FormatNames())
	}
	*f = Format(name)
	return nil
}

// Write prints a result.
func (f Format) Write(w io.Writer, result *Result) error { return resultWriters[f](result, w) }

// WriteComparison prints a comparison.
func (f Format) WriteComparison(w io.Writer, comparison *Comparison) error {
	write := comparisonWriters[f]
	if write != nil {
		return write(comparison, w)
	}
	return f.Write(w, comparison.AsResult())
}
