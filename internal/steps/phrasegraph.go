package steps

import (
	"regexp"
	"strings"
)

// A place is a point in a phrase. It is a word or a placeholder that leads to the next place, or else a fork.
// A fork with no branches is the end.
type place struct {
	word, placeholder string
	next              *place
	branches          []*place
}

// spelledOut gives the placeholders that have parts as phrases of their own.
var spelledOut = map[string]string{
	"object": `the (response|[{version}] {kind} [[labelled] {text}] [in {text}])`,
	"list":   `{text}` + strings.Repeat(` [(and|,|, and) {text}]`, 5),
}

var graphPart = regexp.MustCompile(`\{[\w:]+\}|\(\w+:|[][()|,]|[^][()|,{ ]+`)

// graphOf returns the start of all the ways through a phrase, each of which leads to end.
func graphOf(phrase string, end *place) *place {
	parser := &phraseParser{parts: graphPart.FindAllString(phrase, -1)}
	return parser.sequence(end)
}

type phraseParser struct{ parts []string }

func (p *phraseParser) take() string {
	part := p.parts[0]
	p.parts = p.parts[1:]
	return part
}

// sequence reads up to the end of the phrase, or of the branch that it is in.
func (p *phraseParser) sequence(end *place) *place {
	if len(p.parts) == 0 || strings.Contains(")]|", p.parts[0]) {
		return end
	}
	after := &place{}
	first := p.item(after)
	after.branches = []*place{p.sequence(end)}
	return first
}

func (p *phraseParser) item(after *place) *place {
	part := p.take()
	switch part[0] {
	case '(':
		return &place{branches: p.branches(after)}
	case '[':
		return &place{branches: append(p.branches(after), after)}
	case '{':
		_, typeName := splitPlaceholder(part)
		if spelledOut[typeName] != "" {
			return graphOf(spelledOut[typeName], after)
		}
		return &place{placeholder: typeName, next: after}
	}
	return &place{word: part, next: after}
}

// branches reads up to the closing bracket, and takes that too.
func (p *phraseParser) branches(after *place) []*place {
	branches := []*place{p.sequence(after)}
	for p.take() == "|" {
		branches = append(branches, p.sequence(after))
	}
	return branches
}
