package steps

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"
)

// An alignment is one way to turn what was written into a phrase.
type alignment struct {
	// cost is about 1 for each word that had to be added or dropped, and less for each that was only respelt.
	cost float64
	// text is the outcome, with a space before each token.
	text string
	// guessed is set if something that matters was added or dropped.
	guessed    bool
	addsQuotes bool
}

var impossible = alignment{cost: math.Inf(1)}

// then returns one alignment followed by another.
func (a alignment) then(rest alignment) alignment {
	return alignment{
		cost:       a.cost + rest.cost,
		text:       a.text + rest.text,
		guessed:    a.guessed || rest.guessed,
		addsQuotes: a.addsQuotes || rest.addsQuotes,
	}
}

func cheaper(a, b alignment) alignment {
	if b.cost < a.cost {
		return b
	}
	return a
}

func writing(text string, cost float64) alignment { return alignment{cost: cost, text: " " + text} }

// smallWords can be added or dropped without changing what a step means.
var smallWords = strings.Fields("i the a an is are has have with of to for that it its be been as on in and , there now eventually")

func isSmall(word string) bool { return slices.Contains(smallWords, strings.ToLower(word)) }

// synonyms lists, for some of our words, those that people write in their place.
var synonyms = map[string]string{
	"a": "an the", "the": "a an", "is": "are was gets", "are": "is", "has": "have shows reports contains", "with": "having using",
	"in": "namespace", "it": "request", "saying": "message containing mentioning because error", "labelled": "labeled label",
	"absent": "gone deleted removed missing", "exists": "present created deployed", "admitted": "accepted allowed succeeds valid",
	"refused": "rejected denied forbidden fails", "create": "add make", "delete": "remove", "patch": "update edit change modify",
	"read": "get fetch", "launch": "start spawn", "set": "change switch", "remember": "save store", "equals": "is = ==",
	"includes": "contains", "runs": "running scheduled", "settles": "idle stable", "target": "operator", "gets": "has emits",
	"platform": "cluster dsc datasciencecluster", "DSCInitialization": "dsci", "Managed": "enabled", "Removed": "disabled",
	"warns": "warning", "file": "manifest manifests", "verifies": "passes", "profile": "hardwareprofile",
}

// An aligner finds the cheapest alignment of some tokens, from each place and position once.
type aligner struct {
	tokens []token
	known  map[progress]alignment
}

type progress struct {
	at       *place
	position int
}

func align(start *place, tokens []token) alignment {
	a := &aligner{tokens: tokens, known: map[progress]alignment{}}
	return a.from(start, 0)
}

func (a *aligner) from(at *place, position int) alignment {
	key := progress{at: at, position: position}
	best, known := a.known[key]
	if !known {
		best = a.search(at, position)
		a.known[key] = best
	}
	return best
}

func (a *aligner) search(at *place, position int) alignment {
	best := impossible
	for _, branch := range at.branches {
		best = cheaper(best, a.from(branch, position))
	}
	if len(at.branches) > 0 {
		return best
	}
	if position < len(a.tokens) {
		best = dropping(a.tokens[position]).then(a.from(at, position+1))
	}
	if at.next == nil {
		if position == len(a.tokens) {
			return alignment{}
		}
		return best
	}
	best = cheaper(best, adding(at).then(a.from(at.next, position)))
	if position == len(a.tokens) {
		return best
	}
	best = cheaper(best, matching(at, a.tokens[position]).then(a.from(at.next, position+1)))
	wholeRest := matchingTheRest(at, a.tokens[position:])
	return cheaper(best, wholeRest.then(a.from(at.next, len(a.tokens))))
}

// introductions are nouns that people put before a name, as in: the component "ray".
var introductions = strings.Fields("component components namespace node named called status following yaml manifest")

func dropping(extra token) alignment {
	if extra.kind == bareWord && (isSmall(extra.text) || slices.Contains(introductions, extra.text)) {
		return alignment{cost: 0.35}
	}
	return alignment{cost: 1, guessed: true}
}

func adding(at *place) alignment {
	if isSmall(at.word) {
		return writing(at.word, 0.4)
	}
	// These only lead up to an argument.
	if slices.Contains([]string{"field", "saying", "condition", "code"}, at.word) {
		return writing(at.word, 0.7)
	}
	return alignment{cost: 1, guessed: true}
}

var (
	numberToken  = regexp.MustCompile(`^` + placeholderTypes["number"] + `$`)
	versionToken = regexp.MustCompile(`^` + placeholderTypes["version"] + `$`)
	kindToken    = regexp.MustCompile(`^[A-Z][\w.-]*$`)
)

// matching takes one token for a word or a placeholder.
func matching(at *place, written token) alignment {
	switch {
	case at.placeholder == "yaml" && written.kind == inYAML:
		return writing(written.text, 0)
	case written.kind == inYAML:
		return impossible
	case at.placeholder == "text":
		return matchingText(written)
	}
	found := impossible
	switch {
	case at.word != "":
		found = matchingWord(at.word, written.text)
	case at.placeholder == "kind":
		found = matchingKind(written.text)
	case at.placeholder == "number" && numberToken.MatchString(written.text),
		at.placeholder == "version" && versionToken.MatchString(written.text):
		found = writing(written.text, 0)
	}
	if written.kind != bareWord {
		// The quotes are one too many.
		found.cost += 0.45
	}
	return found
}

func matchingText(written token) alignment {
	found := writing(`"`+written.text+`"`, 0)
	found.addsQuotes = written.kind != inQuotes
	switch {
	case written.kind == inOtherQuotes:
		found.cost = 0.1
	case written.kind == bareWord && (isSmall(written.text) || written.text == "not"):
		return impossible
	case written.kind == bareWord:
		found.cost = 0.65
	}
	return found
}

func matchingWord(ours, written string) alignment {
	switch {
	case ours == written:
		return writing(ours, 0)
	case strings.EqualFold(ours, written):
		return writing(ours, 0.1)
	case slices.Contains(strings.Fields(synonyms[ours]), strings.ToLower(written)):
		return writing(ours, 0.3)
	case !isSmall(written) && (isMisspelling(written, ours) || stem(written) == stem(ours)):
		return writing(ours, 0.25)
	}
	return impossible
}

// stem takes the ending off a verb or a plural.
func stem(word string) string {
	for _, ending := range []string{"ing", "es", "ed", "s", "e"} {
		if strings.HasSuffix(word, ending) && len(word) > len(ending)+2 {
			return strings.TrimSuffix(word, ending)
		}
	}
	return word
}

func matchingKind(written string) alignment {
	kinds := kindsByLowerCase()
	lowerCase := strings.ToLower(written)
	known := cmp.Or(kinds[lowerCase], kinds[strings.TrimSuffix(lowerCase, "s")])
	switch {
	case known == written:
		return writing(written, 0)
	case known != "":
		return writing(known, 0.2)
	case kindToken.MatchString(written) && !isSmall(written):
		return writing(written, 0.3)
	}
	return impossible
}

// matchingTheRest takes all the remaining tokens for one placeholder.
func matchingTheRest(at *place, rest []token) alignment {
	line := rest[0].rest
	words := float64(len(rest))
	allBare := !slices.ContainsFunc(rest, func(t token) bool { return t.kind != bareWord })
	switch {
	case at.placeholder == "value":
		return writing(line, 0.5*(words-1))
	case at.placeholder == "yaml" && rest[0].kind == bareWord && strings.HasSuffix(rest[0].text, ":"):
		return writing("{"+line+"}", 0.6)
	case at.placeholder == "text" && allBare && len(rest) > 1:
		found := writing(`"`+strings.Trim(line, `"`)+`"`, 0.8*words)
		found.addsQuotes = true
		return found
	}
	return impossible
}
