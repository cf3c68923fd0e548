package workspace

import (
	"bytes"
	"io"
	"strings"
)

// heldBytes is how much of an unfinished line is held back, so that a secret is not cut in two.
const heldBytes = 64 << 10

// A mask passes whole lines on, without the secrets in them.
type mask struct {
	next    io.Writer
	hide    *strings.Replacer
	pending []byte
}

func newMask(next io.Writer, secrets []string) *mask {
	var pairs []string
	for _, secret := range secrets {
		for _, line := range strings.FieldsFunc(secret, func(r rune) bool { return r == '\n' }) {
			pairs = append(pairs, line, "[hidden]")
		}
	}
	return &mask{next: next, hide: strings.NewReplacer(pairs...)}
}

func (m *mask) Write(p []byte) (int, error) {
	m.pending = append(m.pending, p...)
	if whole := bytes.LastIndexByte(m.pending, '\n') + 1; whole > 0 {
		m.pass(whole)
	} else if len(m.pending) > heldBytes {
		m.pass(len(m.pending))
	}
	return len(p), nil
}

func (m *mask) pass(length int) {
	_, _ = io.WriteString(m.next, m.hide.Replace(string(m.pending[:length])))
	m.pending = append(m.pending[:0], m.pending[length:]...)
}
