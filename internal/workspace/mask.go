package workspace

import (
	"bytes"
	"io"
	"regexp"
	"slices"
)

const (
	hiddenMark = "[hidden]"
	// heldBytes is how long an unfinished line may grow before its start is passed on.
	heldBytes = 64 << 10
	// longestURLSecret is how far back from the end of an unfinished line a secret in a URL is expected to start.
	longestURLSecret = 8 << 10
)

// secretParameter matches a parameter of a URL whose name suggests a secret.
const secretParameter = `(?i:[\w.-]*(?:token|secret|passw(?:or)?d|credential|key|sig|signature))=([^\s&"'#\\]+)`

// urlSecrets find, in their first group, the secrets of URLs that nobody has told us of. They allow for JSON's escapes.
// Each starts with fixed text, which the search can skip to. Otherwise it would slow down a program that logs a lot.
var urlSecrets = []*regexp.Regexp{
	regexp.MustCompile(`:\\*/\\*/[^\s/:@"]*:([^\s/"]+)@`),
	regexp.MustCompile(`\?` + secretParameter),
	regexp.MustCompile(`&` + secretParameter),
	regexp.MustCompile(`\\u0026` + secretParameter),
}

// A Mask passes whole lines on, without the secrets in them.
type Mask struct {
	next      io.Writer
	spellings [][]byte
	// longest is the most that a secret can reach back from the end of what has been written so far.
	longest int
	pending []byte
}

// A span is the part of a text from start up to end.
type span struct{ start, end int }

// NewMask returns a writer that hides these secrets, and those of any URL.
func NewMask(next io.Writer, secrets []string) *Mask {
	m := &Mask{next: next, longest: longestURLSecret}
	for _, spelling := range spellings(secrets) {
		m.spellings = append(m.spellings, []byte(spelling))
		m.longest = max(m.longest, len(spelling))
	}
	return m
}

func (m *Mask) Write(p []byte) (int, error) {
	m.pending = append(m.pending, p...)
	wholeLines := bytes.LastIndexByte(m.pending, '\n') + 1
	if wholeLines > 0 {
		m.pass(wholeLines)
	} else if len(m.pending) > heldBytes+m.longest {
		m.pass(len(m.pending) - m.longest)
	}
	return len(p), nil
}

// Flush passes on a last line that has no end.
func (m *Mask) Flush() { m.pass(len(m.pending)) }

// pass sends on the first length bytes, and the rest of a secret that starts in them.
func (m *Mask) pass(length int) {
	var output []byte
	done := 0
	for _, secret := range m.find(m.pending) {
		if secret.start >= max(length, done) {
			break
		}
		// One mark stands for secrets that overlap.
		if secret.start >= done {
			output = append(output, m.pending[done:secret.start]...)
			output = append(output, hiddenMark...)
		}
		done = max(done, secret.end)
	}
	if done < length {
		output = append(output, m.pending[done:length]...)
		done = length
	}
	_, _ = m.next.Write(output)
	m.pending = append(m.pending[:0], m.pending[done:]...)
}

// find returns where the secrets are in text, in order of their starts.
func (m *Mask) find(text []byte) []span {
	var found []span
	for _, spelling := range m.spellings {
		for from := 0; ; {
			offset := bytes.Index(text[from:], spelling)
			if offset < 0 {
				break
			}
			start := from + offset
			from = start + len(spelling)
			found = append(found, span{start, from})
		}
	}
	for _, pattern := range urlSecrets {
		for _, match := range pattern.FindAllSubmatchIndex(text, -1) {
			found = append(found, span{match[2], match[3]})
		}
	}
	slices.SortFunc(found, func(a, b span) int { return a.start - b.start })
	return found
}
