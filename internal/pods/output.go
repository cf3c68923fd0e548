package pods

import (
	"bytes"
	"slices"
	"sync"
	"time"
)

const (
	// mostLogBytes is how much of one run's output is kept, as under a kubelet with its default settings.
	mostLogBytes = 10 << 20
	// lineOverhead is about what a line costs besides its text. It bounds the memory for a flood of empty lines.
	lineOverhead = 64
	// longestLine is where a line without an end is broken.
	longestLine = 16 << 10
)

type logLine struct {
	at   time.Time
	text string
}

// An outputLog keeps the end of what one run of a container has written.
type outputLog struct {
	changed change

	mu      sync.Mutex
	lines   []logLine
	partial []byte
	size    int
	// dropped is the number of lines before the first that is kept.
	dropped int
	closed  bool
}

func (l *outputLog) Write(p []byte) (int, error) {
	defer l.changed.notify()
	l.mu.Lock()
	defer l.mu.Unlock()
	for piece := range bytes.Lines(p) {
		l.partial = append(l.partial, piece...)
		if bytes.HasSuffix(piece, []byte("\n")) || len(l.partial) >= longestLine {
			l.endLine()
		}
	}
	return len(p), nil
}

// endLine is called with l.mu held.
func (l *outputLog) endLine() {
	l.lines = append(l.lines, logLine{at: time.Now(), text: string(l.partial)})
	l.size += len(l.partial) + lineOverhead
	l.partial = l.partial[:0]
	for l.size > mostLogBytes {
		l.size -= len(l.lines[0].text) + lineOverhead
		l.lines = l.lines[1:]
		l.dropped++
	}
}

func (l *outputLog) close() {
	defer l.changed.notify()
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.partial) > 0 {
		l.endLine()
	}
	l.closed = true
}

// from returns the kept lines from a number on, the number of the line after them, and whether there will be no more.
func (l *outputLog) from(number int) (lines []logLine, next int, closed bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	first := max(0, number-l.dropped)
	return slices.Clone(l.lines[first:]), l.dropped + len(l.lines), l.closed
}
