package workspace

import (
	"io"
	"strings"
	"sync"
)

const (
	logBytesKept = 128 << 10
	longestLine  = 1000
)

// A Log keeps the end of what is written to it, in bounded memory.
type Log struct {
	// Copy, if set, gets everything.
	Copy io.Writer

	mu   sync.Mutex
	text []byte
}

func (l *Log) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.Copy != nil {
		// A full disk must not stall the program that is logging.
		_, _ = l.Copy.Write(p)
	}
	l.text = append(l.text, p...)
	if len(l.text) > 2*logBytesKept {
		l.text = append(l.text[:0], l.text[len(l.text)-logBytesKept:]...)
	}
	return len(p), nil
}

// Reset forgets what was written so far.
func (l *Log) Reset() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.text = l.text[:0]
}

// String returns all that is kept.
func (l *Log) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return string(l.text)
}

// Tail returns the last n lines, each cut to a readable length.
func (l *Log) Tail(n int) string { return tail(l.String(), n) }

func tail(text string, n int) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	lines = lines[max(0, len(lines)-n):]
	for i, line := range lines {
		if len(line) > longestLine {
			lines[i] = line[:longestLine] + "..."
		}
	}
	return strings.ToValidUTF8(strings.Join(lines, "\n"), "\uFFFD")
}
