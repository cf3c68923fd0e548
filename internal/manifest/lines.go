package manifest

import (
	"os"
	"strings"
)

// Lines returns a file's lines as they are numbered in errors. There are none if it cannot be read, or is no regular
// file, since a pipe would have nothing left to give.
func Lines(file string) []string {
	info, err := os.Stat(file)
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	data, err := ReadFile(file)
	if err != nil {
		return nil
	}
	text, err := decodeText(file, data)
	if err != nil {
		return nil
	}
	var lines []string
	for line := range strings.Lines(string(text)) {
		lines = append(lines, strings.TrimRight(line, "\r\n"))
	}
	return lines
}
