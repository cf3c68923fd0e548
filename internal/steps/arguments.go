package steps

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/odhsim/odhsim/internal/manifest"
)

// fields is the open content of an object.
type fields = map[string]any

// args are a call's arguments, with the scenario's variables at hand.
type args struct {
	Call
	variables map[string]string
}

var (
	quotedText = regexp.MustCompile(quoted)
	unescape   = strings.NewReplacer(`\"`, `"`, `\\`, `\`, `\n`, "\n", `\t`, "\t")
	// Upper-case names are left alone, since containers use the same notation.
	variable = regexp.MustCompile(`\$?\$\(([a-z][\w-]*)\)`)
)

func (a args) word(i int) string { return strings.TrimSpace(a.groups[i]) }

func (a args) given(i int) bool { return a.groups[i] != "" }

// number is the first argument, where every step that has one keeps it.
func (a args) number() int {
	number, _ := strconv.Atoi(a.groups[0])
	return number
}

func (a args) expand(text string) string {
	return variable.ReplaceAllStringFunc(text, func(match string) string {
		if match[1] == '$' {
			return match[1:]
		}
		return a.variables[match[2:len(match)-1]]
	})
}

// Literal escapes whatever in text would be taken for a variable.
func Literal(text string) string { return variable.ReplaceAllString(text, "$$$0") }

var escape = strings.NewReplacer(`"`, `\"`, `\`, `\\`, "\n", `\n`, "\t", `\t`)

// Quote writes text as a {text} argument that stands for exactly that.
func Quote(text string) string { return `"` + escape.Replace(Literal(text)) + `"` }

// checkVariables refuses a name that is not set, before anything is sent with a hole in it.
func (a args) checkVariables() error {
	text := strings.Join(a.groups, "\n")
	if a.docString != nil {
		text += *a.docString
	}
	for _, match := range variable.FindAllStringSubmatch(text, -1) {
		if _, set := a.variables[match[1]]; !set && match[0][1] != '$' {
			return fmt.Errorf("the variable %s is not set", match[0])
		}
	}
	for _, argument := range a.groups {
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

func (a args) text(i int) string { return a.unquote(a.groups[i]) }

func (a args) list(i int) []string {
	items := quotedText.FindAllString(a.groups[i], -1)
	for j := range items {
		items[j] = a.unquote(items[j])
	}
	return items
}

// documents parses a YAML argument. Variables are filled in afterwards, so their values stay text.
func (a args) documents(i int) ([]any, error) {
	source := a.groups[i]
	if source == ":" {
		source = *a.docString
	}
	documents, err := manifest.Documents("its YAML", []byte(source))
	values := make([]any, len(documents))
	for j, document := range documents {
		if values[j], err = document.Value(); err != nil {
			break
		}
		values[j] = a.fill(values[j])
	}
	return values, err
}

func (a args) fill(value any) any {
	switch value := value.(type) {
	case string:
		return a.expand(value)
	case []any:
		for i := range value {
			value[i] = a.fill(value[i])
		}
	case fields:
		filled := fields{}
		for key, inner := range value {
			filled[a.expand(key)] = a.fill(inner)
		}
		return filled
	}
	return value
}

func (a args) value(i int) (any, error) {
	values, err := a.documents(i)
	if len(values) > 1 {
		err = errors.New("only one YAML document is expected here")
	}
	if err != nil || len(values) == 0 {
		return nil, err
	}
	return values[0], nil
}

// mapping is empty if the argument was left out.
func (a args) mapping(i int) (fields, error) {
	value, err := a.value(i)
	if value == nil {
		return fields{}, err
	}
	mapping, ok := value.(fields)
	if !ok {
		return nil, errors.New("a YAML mapping is expected here")
	}
	return mapping, nil
}
