package check

import (
	"strconv"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/odhsim/odhsim/internal/fieldpath"
)

// yamlDiff shows changes under the keys that lead to them. They must be in order of path.
func yamlDiff(all []change) string {
	var text strings.Builder
	var previous fieldpath.Path
	for _, ch := range all {
		parents := ch.path[:len(ch.path)-1]
		for depth := sharedLength(previous, parents); depth < len(parents); depth++ {
			writeIndented(&text, " ", depth, heading(parents[depth]))
		}
		previous = parents
		key := ch.path[len(parents)]
		if ch.written != nil {
			writeIndented(&text, "-", len(parents), asYAML(key, ch.written))
		}
		if ch.read != nil {
			writeIndented(&text, "+", len(parents), asYAML(key, ch.read))
		}
	}
	return strings.TrimSuffix(text.String(), "\n")
}

func sharedLength(a, b fieldpath.Path) int {
	length := 0
	for length < min(len(a), len(b)) && a[length] == b[length] {
		length++
	}
	return length
}

func isIndex(key string) bool {
	_, err := strconv.Atoi(key)
	return err == nil
}

func heading(key string) string {
	if isIndex(key) {
		return "- # item " + key
	}
	return key + ":"
}

func asYAML(key string, value any) string {
	var parent any = map[string]any{key: value}
	if isIndex(key) {
		parent = []any{value}
	}
	// The value came from JSON, so it can be written.
	text, _ := yaml.Marshal(parent)
	return string(text)
}

func writeIndented(text *strings.Builder, mark string, depth int, lines string) {
	for line := range strings.Lines(lines) {
		text.WriteString(mark + " " + strings.Repeat("  ", depth) + strings.TrimSuffix(line, "\n") + "\n")
	}
}
