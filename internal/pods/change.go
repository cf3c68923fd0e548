package pods

import "sync"

// A change wakes all who wait for it. Take next before looking at what may change, so that nothing is missed.
type change struct {
	mu      sync.Mutex
	waiting chan struct{}
}

// next returns a channel that the next notify closes.
func (c *change) next() <-chan struct{} {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.waiting == nil {
		c.waiting = make(chan struct{})
	}
	return c.waiting
}

func (c *change) notify() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.waiting != nil {
		close(c.waiting)
		c.waiting = nil
	}
}
