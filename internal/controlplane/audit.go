package controlplane

import (
	"bytes"
	"encoding/json"
	"sync"
	"sync/atomic"
	"time"
)

// A Request is one call that a service account made, as the API server logged it.
type Request struct {
	User      string
	Verb      string
	Group     string
	Version   string
	Resource  string
	Namespace string
	Name      string
	Code      int
	// Forbidden is set when RBAC refused the call.
	Forbidden bool
}

// IsWrite reports whether the request could change something.
func (r Request) IsWrite() bool {
	return r.Verb != "get" && r.Verb != "list" && r.Verb != "watch" && r.Group != "authorization.k8s.io"
}

// Audit reads the API server's audit log. Leases and events are not in it.
type Audit struct {
	holds atomic.Int32

	mu        sync.Mutex
	partial   []byte
	last      time.Time
	observers map[*func(Request)]bool
}

func newAudit() *Audit { return &Audit{observers: map[*func(Request)]bool{}} }

type auditEvent struct {
	Stage     string
	Verb      string
	User      struct{ Username string }
	ObjectRef struct{ APIGroup, APIVersion, Resource, Subresource, Namespace, Name string }

	ResponseStatus struct{ Code int }
	Annotations    struct {
		Decision string `json:"authorization.k8s.io/decision"`
	}
}

// Write takes the log as the API server prints it.
func (a *Audit) Write(p []byte) (int, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.partial = append(a.partial, p...)
	for {
		line, rest, whole := bytes.Cut(a.partial, []byte("\n"))
		if !whole {
			return len(p), nil
		}
		a.partial = rest
		var event auditEvent
		if json.Unmarshal(line, &event) == nil {
			a.record(event)
		}
	}
}

func (a *Audit) record(event auditEvent) {
	if event.Verb == "watch" && event.Stage != "ResponseStarted" {
		return
	}
	ref := event.ObjectRef
	if ref.Subresource != "" {
		ref.Resource += "/" + ref.Subresource
	}
	a.last = time.Now()
	request := Request{
		User:      event.User.Username,
		Verb:      event.Verb,
		Group:     ref.APIGroup,
		Version:   ref.APIVersion,
		Resource:  ref.Resource,
		Namespace: ref.Namespace,
		Name:      ref.Name,
		Code:      event.ResponseStatus.Code,
		Forbidden: event.Annotations.Decision == "forbid",
	}
	for observe := range a.observers {
		(*observe)(request)
	}
}

// Observe calls observe for each request until stop is called. It must return quickly.
func (a *Audit) Observe(observe func(Request)) (stop func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.observers[&observe] = true
	return func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		delete(a.observers, &observe)
	}
}

// Hold counts as a request that lasts until release is called. The log shows a request only once it is answered.
func (a *Audit) Hold() (release func()) {
	a.holds.Add(1)
	return func() {
		a.Touch()
		a.holds.Add(-1)
	}
}

// Touch restarts the idle time, as a request would. Call it when something happens that the operators may be about to act on.
func (a *Audit) Touch() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.last = time.Now()
}

// Idle returns the time since the last request.
func (a *Audit) Idle() time.Duration {
	if a.holds.Load() > 0 {
		return 0
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	return time.Since(a.last)
}
