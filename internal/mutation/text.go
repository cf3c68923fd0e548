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

// typed is what people really put into free-form fields, of any CRD.
var typed = []string{
	"", "default", "none", "true", "false", "info", "debug", "my-name", "team-a", "My Name", " padded ", "a/b", "*",
	"0", "1", "2", "0.5", "-1", "500m", "1Gi", "4Gi", "1024Mi", "10GB", "30s", "5m", "24h", "7d", "1w", "1.2.3", "v1.2.3", "latest",
	"cpu", "cpu", "memory", "nvidia.com/gpu", "nvidia.com/gpu", "amd.com/gpu", "Exists", "Equal", "NoSchedule",
	"example.com", "https://example.com/path", "http://localhost:8080", "/path", "10.0.0.1",
}

var keys = []string{"a", "name", "app", "debug", "example.com/key", "endpoint"}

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
	d := &Dictionary{map[*schemas.Node][]string{}, map[*schemas.Node][]int64{}, map[string]pattern{}}
	var nodes []*schemas.Node
	defaults := map[string][]string{}
	for _, kind := range kinds {
		for _, version := range kind.Versions {
			nodes = append(nodes, version.Nodes...)
		}
	}
	for _, node := range nodes {
		if text, ok := node.Default.Object.(string); ok && !slices.Contains(defaults[node.Name()], text) {
			defaults[node.Name()] = append(defaults[node.Name()], text)
		}
	}
	for _, node := range nodes {
		d.texts[node] = slices.Clone(defaults[node.Name()])
		for above := node; above != nil; above = above.Parent {
			for _, rule := range above.XValidations {
				if above == node || node.Name() == schemas.Any || strings.Contains(rule.Rule, node.Name()) {
					d.addLiterals(node, rule.Rule)
				}
			}
		}
		if source := limitsOf(node).Pattern; source != "" {
			compiled, err := regexp.Compile(source)
			if tree, _ := syntax.Parse(source, syntax.Perl); err == nil {
				d.patterns[source] = pattern{compiled, tree}
			}
		}
	}
	return d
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
	if own := g.words.texts[node]; len(own) > 0 && g.chance(0.3) {
		return pick(g, own)
	} else if g.chance(0.5) {
		return pick(g, keys)
	}
	return fmt.Sprint("key", g.Intn(1000))
}

func (g *Generator) text(node *schemas.Node) string {
	limits := limitsOf(node)
	if limits.Format == "date-time" {
		return time.Unix(1_700_000_000+g.Int63n(100_000_000), 0).UTC().Format(time.RFC3339)
	}
	shape, shaped := g.words.patterns[limits.Pattern]
	var text string
	for try := range 20 {
		switch own := g.words.texts[node]; {
		case len(own) > 0 && g.chance(0.5):
			text = pick(g, own)
		case shaped && (try > 4 || g.chance(0.2)):
			text = g.matching(shape.tree)
		case g.chance(0.1):
			g.fuzzer.Fuzz(&text)
		default:
			text = pick(g, typed)
		}
		if length := int64(utf8.RuneCountInString(text)); clamp(length, limits.MinLength, limits.MaxLength) == length && (!shaped || shape.MatchString(text)) {
			break
		}
	}
	return text
}

// matching keeps repeats short, since a quantity with a long exponent takes the API server minutes.
func (g *Generator) matching(tree *syntax.Regexp) string {
	repeats := 1
	switch tree.Op {
	case syntax.OpLiteral:
		return string(tree.Rune)
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return string(rune('a' + g.Intn(26)))
	case syntax.OpCharClass:
		if len(tree.Rune) == 0 {
			return ""
		}
		i := 2 * g.Intn(len(tree.Rune)/2)
		low, high := max(tree.Rune[i], min(' ', tree.Rune[i+1])), tree.Rune[i+1]
		return string(low + g.Int31n(min(high-low+1, 64)))
	case syntax.OpAlternate:
		return g.matching(pick(g, tree.Sub))
	case syntax.OpQuest:
		repeats = g.Intn(2)
	case syntax.OpStar:
		repeats = g.Intn(3)
	case syntax.OpPlus:
		repeats = 1 + g.Intn(2)
	case syntax.OpRepeat:
		if repeats = tree.Min; tree.Max != tree.Min {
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
