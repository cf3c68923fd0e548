// Package standin answers for the programs that a target deploys and does not give: webhooks, and module operators. It keeps
// account of each answer, since a verdict that rests on one says nothing about the real program.
package standin

import (
	"maps"
	"slices"
	"sync"
)

// A Ledger records which stand-ins have answered. Its zero value is ready for use.
type Ledger struct {
	mu sync.Mutex
	// answers counts them by the stand-in's name.
	answers map[string]int
}

// Note records one answer.
func (l *Ledger) Note(name string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.answers == nil {
		l.answers = map[string]int{}
	}
	l.answers[name]++
}

// Names returns every stand-in that has answered, in order.
func (l *Ledger) Names() []string { return l.since(nil) }

// Follow returns a function that names the stand-ins that have answered from now on.
func (l *Ledger) Follow() (answered func() []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	before := maps.Clone(l.answers)
	return func() []string { return l.since(before) }
}

func (l *Ledger) since(before map[string]int) []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	var names []string
	for name, count := range l.answers {
		if count > before[name] {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// ModuleName is what a ledger calls the stand-in for a module.
func ModuleName(module string) string { return "module " + module }
