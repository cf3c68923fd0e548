package steps

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/odhsim/odhsim/internal/manifest"
)

// fields is the open content of an object.
type fields = map[string]any

// args gives a call's arguments by the names that its phrase has for them, with the scenario's variables filled in.
type args struct {
	Call
	variables map[string]string
}

var (
	quotedText = regexp.MustCompile(quoted)
	unescape   = strings.NewReplacer(`\"`, `"`, `\\`, `\`, `\n`, "\n", `\t`, "\t")
	// variable matches $(name), and $$(name), which is the plain text. Upper-case names are left alone,
	// since containers use the same notation.
	variable = regexp.MustCompile(`\$?\$\(([a-z][\w-]*)\)`)
)

// raw returns an argument as it was written. It is empty if the argument was left out.
func (a args) raw(name string) string {
	i := slices.Index(a.names, name)
	if i < 0 {
		panic(fmt.Sprintf("the phrase %q has no argument named %q", a.Phrase, name))
	}
	return a.written[i]
}

// choice returns the words that were chosen.
func (a args) choice(name string) string { return a.raw(name) }

func (a args) given(name string) bool { return a.raw(name) != "" }

// number is 0 if the argument was left out. The grammar admits only a few digits, so there is no other error.
func (a args) number(name string) int {
	number, _ := strconv.Atoi(a.raw(name))
	return number
}

// timing returns the choice named "timing".
func (a args) timing() timing { return timing(a.choice("timing")) }

// mode returns the choice named "mode".
func (a args) mode() mode { return mode(a.choice("mode")) }

// isEscaped reports whether a match of variable is $$(name).
func isEscaped(match string) bool { return strings.HasPrefix(match, "$$") }

// expand fills in the variables in text.
func (a args) expand(text string) string {
	return variable.ReplaceAllStringFunc(text, func(match string) string {
		if isEscaped(match) {
			return strings.TrimPrefix(match, "$")
		}
		return a.variables[strings.Trim(match, "$()")]
	})
}

// Literal escapes whatever in text would be taken for a variable.
func Literal(text string) string { return variable.ReplaceAllString(text, "$$$0") }

var escape = strings.NewReplacer(`"`, `\"`, `\`, `\\`, "\n", `\n`, "\t", `\t`)

// Quote writes text as a {text} argument that stands for exactly that.
func Quote(text string) string { return `"` + escape.Replace(Literal(text)) + `"` }

// checkVariables refuses a name that is not set, before a request is sent with an empty text in its place.
func (a args) checkVariables() error {
	text := strings.Join(a.written, "\n")
	if a.docString != nil {
		text += *a.docString
	}
	for _, match := range variable.FindAllStringSubmatch(text, -1) {
		_, set := a.variables[match[1]]
		if !set && !isEscaped(match[0]) {
			return fmt.Errorf("the variable %s is not set", match[0])
		}
	}
	for _, argument := range a.written {
		// Inside a larger value, such as a script, braces may be meant.
		name := wholeShellVariable.FindStringSubmatch(argument)
		if name == nil {
			continue
		}
		if _, set := a.variables[name[1]]; set {
			return mistakef("${%s} is plain text here: the variable is written $(%[1]s)", name[1])
		}
	}
	return nil
}

func (a args) unquote(text string) string {
	if text == "" {
		return ""
	}
	return a.expand(unescape.Replace(text[1 : len(text)-1]))
}

func (a args) text(name string) string { return a.unquote(a.raw(name)) }

func (a args) list(name string) []string {
	var items []string
	for _, item := range quotedText.FindAllString(a.raw(name), -1) {
		items = append(items, a.unquote(item))
	}
	return items
}

// documents parses a YAML argument. Variables are filled in afterwards, so their values stay text.
func (a args) documents(name string) ([]any, error) {
	source := a.raw(name)
	if source == ":" {
		source = *a.docString
	}
	documents, err := manifest.Documents("its YAML", []byte(source))
	if err != nil {
		return nil, err
	}
	var values []any
	for _, document := range documents {
		value, err := document.Value()
		if err != nil {
			return nil, err
		}
		values = append(values, a.expandAll(value))
	}
	return values, nil
}

// expandAll fills in the variables in every text and key of a value.
func (a args) expandAll(value any) any {
	switch value := value.(type) {
	case string:
		return a.expand(value)
	case []any:
		for i := range value {
			value[i] = a.expandAll(value[i])
		}
	case fields:
		expanded := fields{}
		for key, inner := range value {
			expanded[a.expand(key)] = a.expandAll(inner)
		}
		return expanded
	}
	return value
}

// value parses a YAML argument of one document. It is nil if the argument was left out.
func (a args) value(name string) (any, error) {
	values, err := a.documents(name)
	if err != nil {
		return nil, err
	}
	if len(values) > 1 {
		return nil, errors.New("only one YAML document is expected here")
	}
	if len(values) == 0 {
		return nil, nil
	}
	return values[0], nil
}

// mapping is empty if the argument was left out.
func (a args) mapping(name string) (fields, error) {
	value, err := a.value(name)
	if err != nil {
		return nil, err
	}
	if value == nil {
		return fields{}, nil
	}
	mapping, ok := value.(fields)
	if !ok {
		return nil, errors.New("a YAML mapping is expected here")
	}
	return mapping, nil
}
