package steps

import (
	"regexp"
	"strings"
	"unicode/utf8"
)

// A tokenKind says how a part of a step was written.
type tokenKind int

const (
	bareWord tokenKind = iota
	inQuotes
	// inOtherQuotes is in single or typographic quotes, or in backticks.
	inOtherQuotes
	inYAML
)

// A token is one part of what someone has written as a step.
type token struct {
	kind tokenKind
	// text has no quotes around it.
	text string
	// rest is the line as written, from this token on.
	rest string
}

// mostTokens bounds the work on one line. No step has half as many.
const mostTokens = 60

// tokenPatterns are tried in order. The last takes any character but a space or a comma.
var tokenPatterns = []struct {
	kind    tokenKind
	pattern *regexp.Regexp
}{
	{inQuotes, regexp.MustCompile(`^` + quoted)},
	{inOtherQuotes, regexp.MustCompile("^('[^']*'|`[^`]*`|[“„][^”“]*[”“]|‘[^’]*’)")},
	{inYAML, regexp.MustCompile(`(?s)^([{\[].*|:$)`)},
	{bareWord, regexp.MustCompile(`^(,|[^ ,]+)`)},
}

func tokenize(text string) []token {
	var tokens []token
	rest := strings.TrimRight(strings.Join(strings.Fields(text), " "), ".!;")
	// The colon before a doc string is a token of its own.
	if strings.HasSuffix(rest, ":") {
		rest = strings.TrimSuffix(rest, ":") + " :"
	}
	for len(tokens) < mostTokens {
		rest = strings.TrimLeft(rest, " ")
		if rest == "" {
			break
		}
		for _, candidate := range tokenPatterns {
			written := candidate.pattern.FindString(rest)
			if written != "" {
				tokens = append(tokens, token{kind: candidate.kind, text: withoutQuotes(written, candidate.kind), rest: rest})
				rest = rest[len(written):]
				break
			}
		}
	}
	return tokens
}

func withoutQuotes(written string, kind tokenKind) string {
	switch kind {
	case inQuotes, inOtherQuotes:
		_, first := utf8.DecodeRuneInString(written)
		_, last := utf8.DecodeLastRuneInString(written)
		return written[first : len(written)-last]
	case bareWord:
		// One of a pair may have been forgotten.
		return strings.Trim(written, `"`)
	}
	return written
}
