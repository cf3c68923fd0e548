package mutation

import (
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"

	"github.com/odhsim/odhsim/internal/schemas"
)

// commonTexts are what people really put into free-form fields, of any CRD.
var commonTexts = []string{
	"", "default", "none", "true", "false", "info", "debug", "my-name", "team-a", "My Name", " padded ", "a/b", "*",
	"0", "1", "2", "0.5", "-1", "500m", "1Gi", "4Gi", "1024Mi", "10GB", "30s", "5m", "24h", "7d", "1w", "1.2.3", "v1.2.3", "latest",
	"cpu", "cpu", "memory", "nvidia.com/gpu", "nvidia.com/gpu", "amd.com/gpu", "Exists", "Equal", "NoSchedule",
	"example.com", "https://example.com/path", "http://localhost:8080", "/path", "10.0.0.1",
}

var commonKeys = []string{"a", "name", "app", "debug", "example.com/key", "endpoint"}

// A Dictionary holds the words and numbers that the schemas themselves suggest for each node.
type Dictionary struct {
	texts    map[*schemas.Node][]string
	numbers  map[*schemas.Node][]int64
	patterns map[string]pattern
}

type pattern struct {
	*regexp.Regexp
	tree *syntax.Regexp
}

var numberLiteral = regexp.MustCompile(`\b\d{1,9}\b`)

// NewDictionary gives each node the defaults of all fields of its name, and the literals of the rules on and above it.
func NewDictionary(kinds []*schemas.Kind) *Dictionary {
	d := &Dictionary{
		texts:    map[*schemas.Node][]string{},
		numbers:  map[*schemas.Node][]int64{},
		patterns: map[string]pattern{},
	}
	var nodes []*schemas.Node
	for _, kind := range kinds {
		for _, version := range kind.Versions {
			nodes = append(nodes, version.Nodes...)
		}
	}
	defaults := defaultsByName(nodes)
	for _, node := range nodes {
		d.texts[node] = slices.Clone(defaults[node.Name()])
		d.addRules(node)
		d.addPattern(limitsOf(node).Pattern)
	}
	return d
}

func defaultsByName(nodes []*schemas.Node) map[string][]string {
	defaults := map[string][]string{}
	for _, node := range nodes {
		name := node.Name()
		text, isText := node.Default.Object.(string)
		if isText && !slices.Contains(defaults[name], text) {
			defaults[name] = append(defaults[name], text)
		}
	}
	return defaults
}

// addRules takes the literals of the node's own rules, and of those above it that may be about it.
func (d *Dictionary) addRules(node *schemas.Node) {
	for above := node; above != nil; above = above.Parent {
		for _, rule := range above.XValidations {
			if above == node || node.Name() == schemas.Any || strings.Contains(rule.Rule, node.Name()) {
				d.addLiterals(node, rule.Rule)
			}
		}
	}
}

// addPattern passes over a pattern that Go cannot compile. Its field then gets ordinary text.
func (d *Dictionary) addPattern(source string) {
	if source == "" {
		return
	}
	compiled, err := regexp.Compile(source)
	if err != nil {
		return
	}
	// This cannot fail, since Compile has parsed the same text.
	tree, _ := syntax.Parse(source, syntax.Perl)
	d.patterns[source] = pattern{Regexp: compiled, tree: tree}
}

func (d *Dictionary) addLiterals(node *schemas.Node, rule string) {
	for _, match := range schemas.StringLiteral.FindAllStringSubmatch(rule, -1) {
		d.texts[node] = append(d.texts[node], match[1]+match[2])
	}
	for _, match := range numberLiteral.FindAllString(schemas.StringLiteral.ReplaceAllString(rule, ""), -1) {
		number, _ := strconv.ParseInt(match, 10, 64)
		d.numbers[node] = append(d.numbers[node], number)
	}
}

var noLimits = &structural.ValueValidation{}

func limitsOf(node *schemas.Node) *structural.ValueValidation {
	if node.ValueValidation == nil {
		return noLimits
	}
	return node.ValueValidation
}

func (g *Generator) key(node *schemas.Node) string {
	suggested := g.words.texts[node]
	if len(suggested) > 0 && g.chance(0.3) {
		return pick(g, suggested)
	}
	if g.chance(0.5) {
		return pick(g, commonKeys)
	}
	return fmt.Sprint("key", g.Intn(1000))
}

// text tries candidates until one has the node's length and pattern. If none has, it returns the last.
func (g *Generator) text(node *schemas.Node) string {
	limits := limitsOf(node)
	if limits.Format == "date-time" {
		seconds := 1_700_000_000 + g.Int63n(100_000_000)
		return time.Unix(seconds, 0).UTC().Format(time.RFC3339)
	}
	suggested := g.words.texts[node]
	required, hasPattern := g.words.patterns[limits.Pattern]
	var text string
	for try := range 20 {
		switch {
		case len(suggested) > 0 && g.chance(0.5):
			text = pick(g, suggested)
		case hasPattern && (try > 4 || g.chance(0.2)):
			text = g.matching(required.tree)
		case g.chance(0.1):
			g.fuzzer.Fuzz(&text)
		default:
			text = pick(g, commonTexts)
		}
		length := int64(utf8.RuneCountInString(text))
		lengthFits := clamp(length, limits.MinLength, limits.MaxLength) == length
		if lengthFits && (!hasPattern || required.MatchString(text)) {
			break
		}
	}
	return text
}

// characterIn picks from a class, which is given as pairs of first and last characters.
func (g *Generator) characterIn(class []rune) string {
	if len(class) == 0 {
		return ""
	}
	pair := 2 * g.Intn(len(class)/2)
	last := class[pair+1]
	// It avoids control characters where it can, and keeps to the start of a wide range.
	first := max(class[pair], min(' ', last))
	width := min(last-first+1, 64)
	return string(first + g.Int31n(width))
}

// matching makes a text that matches a regular expression. It keeps repeats short, since a quantity with a long
// exponent takes the API server minutes to parse.
func (g *Generator) matching(tree *syntax.Regexp) string {
	repeats := 1
	switch tree.Op {
	case syntax.OpLiteral:
		return string(tree.Rune)
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return string(rune('a' + g.Intn(26)))
	case syntax.OpCharClass:
		return g.characterIn(tree.Rune)
	case syntax.OpAlternate:
		return g.matching(pick(g, tree.Sub))
	case syntax.OpQuest:
		repeats = g.Intn(2)
	case syntax.OpStar:
		repeats = g.Intn(3)
	case syntax.OpPlus:
		repeats = 1 + g.Intn(2)
	case syntax.OpRepeat:
		repeats = tree.Min
		if tree.Max != tree.Min {
			repeats += g.Intn(2)
		}
	}
	var text strings.Builder
	for range repeats {
		for _, part := range tree.Sub {
			text.WriteString(g.matching(part))
		}
	}
	return text.String()
}
