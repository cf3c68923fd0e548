package job

import (
	"fmt"
	"os"
	"sync"

	"github.com/odhsim/odhsim/internal/reports"
)

// logLimit keeps a target that floods its log from filling the disk.
const logLimit = 64 << 20

// A boundedLog is a file that appears at the first write, and takes no more past its limit.
type boundedLog struct {
	path string

	mu      sync.Mutex
	file    *os.File
	written int
}

func (l *boundedLog) Write(p []byte) (_ int, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.written > logLimit {
		return len(p), nil
	}
	if l.file == nil {
		l.file, err = os.OpenFile(l.path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
		if err != nil {
			return 0, err
		}
		fmt.Fprintln(l.file, reports.LogHeading)
	}
	l.written += len(p)
	if l.written > logLimit {
		p = []byte("\n[the rest is left out: the log has reached its limit]\n")
	}
	return l.file.Write(p)
}

func (l *boundedLog) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.written = logLimit + 1
	_ = l.file.Close()
}
