package manifest

import (
	"fmt"
	"regexp"
	"strconv"
)

// An Error is a fault at a place in a file.
type Error struct {
	File    string
	Line    int
	Message string
	// Parsed is set if the text is YAML, and the fault is in what it holds.
	Parsed bool
	// Quantity is set if the fault is a quantity past the limit, which does no harm until it is used as one.
	Quantity bool
	// Duplicate is set if the fault is a key that is set twice.
	Duplicate bool
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return e.File + ": " + e.Message
	}
	return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Message)
}

var libraryError = regexp.MustCompile(`^(?:yaml: )?(?:line (\d+): )?(?s:(.*))`)

// splitMessage takes the line, or 0, off the front of a YAML library's message.
func splitMessage(message string) (line int, rest string) {
	parts := libraryError.FindStringSubmatch(message)
	line, _ = strconv.Atoi(parts[1])
	return line, parts[2]
}
