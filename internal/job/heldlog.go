package job

import (
	"io"
	"sync"

	"github.com/odhsim/odhsim/internal/workspace"
)

// A heldLog keeps the operators' log off the terminal while a cluster starts. Operators that start together with
// the cluster log errors that mend themselves, and a start that fails says why in its own error.
type heldLog struct {
	mu   sync.Mutex
	held workspace.Log
	// to is nil until the log is released.
	to io.Writer
}

// Write never fails, so that a closed terminal does not keep the log from other places.
func (l *heldLog) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.to == nil {
		return l.held.Write(p)
	}
	_, _ = l.to.Write(p)
	return len(p), nil
}

// release passes on all that is written from now on, after the end of what was held if replay is set.
func (l *heldLog) release(to io.Writer, replay bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if replay {
		_, _ = io.WriteString(to, l.held.String())
	}
	l.to = to
}
