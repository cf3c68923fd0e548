package running

import (
	"os"
	"sync"
)

// logFileLimit is the size of each of a cluster's two log files.
const logFileLimit = 4 << 20

// A rollingLog keeps the newest of what is written to it. When its file is full, that replaces the one with ".1" after its name.
type rollingLog struct {
	path  string
	limit int

	mu      sync.Mutex
	file    *os.File
	written int
}

func newRollingLog(path string, limit int) (*rollingLog, error) {
	l := &rollingLog{path: path, limit: limit}
	return l, l.open()
}

func (l *rollingLog) open() error {
	file, err := os.OpenFile(l.path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_ = l.file.Close()
	l.file = file
	l.written = 0
	return nil
}

func (l *rollingLog) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	kept := p[max(0, len(p)-l.limit):]
	if l.written+len(kept) > l.limit {
		// The file is not there if the user has removed it, and it is then made anew.
		_ = os.Rename(l.path, l.path+".1")
		if err := l.open(); err != nil {
			return 0, err
		}
	}
	l.written += len(kept)
	if _, err := l.file.Write(kept); err != nil {
		return 0, err
	}
	return len(p), nil
}

func (l *rollingLog) close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.file.Close()
}
