// Package fieldpath names a place inside an object: spec.components.ray, metadata.labels[a.io/b], status.conditions[Ready].
package fieldpath

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A Path is a list of keys. In a list, a key is an index, or the type or name of an item.
type Path []string

var (
	segment = regexp.MustCompile(`^(?:\.([^.\[\]]+)|\[([^\]]*)\])`)
	plain   = regexp.MustCompile(`^[A-Za-z_][\w-]*$`)
)

// Parse reads a path. Brackets hold a key that has dots in it, or one that selects an item of a list.
func Parse(text string) (Path, error) {
	var path Path
	rest := "." + text
	for rest != "" {
		parts := segment.FindStringSubmatch(rest)
		if parts == nil {
			return nil, fmt.Errorf("%q is not a field path, such as spec.components.ray or status.conditions[Ready]", text)
		}
		// The key is in the first group if it follows a dot, and in the second if it is in brackets.
		path = append(path, parts[1]+parts[2])
		rest = rest[len(parts[0]):]
	}
	return path, nil
}

func (p Path) String() string {
	var text strings.Builder
	for i, key := range p {
		switch {
		case i == 0:
			text.WriteString(key)
		case plain.MatchString(key):
			text.WriteString("." + key)
		default:
			text.WriteString("[" + key + "]")
		}
	}
	return text.String()
}

// Child returns the path one key further down.
func (p Path) Child(key string) Path { return append(slices.Clip(p), key) }

// In returns the value at the path, or nil.
func (p Path) In(value any) any {
	for _, key := range p {
		switch parent := value.(type) {
		case map[string]any:
			value = parent[key]
		case []any:
			value = findItem(parent, key)
		default:
			return nil
		}
	}
	return value
}

func findItem(list []any, key string) any {
	index, err := strconv.Atoi(key)
	if err == nil && index >= 0 && index < len(list) {
		return list[index]
	}
	for _, candidate := range list {
		fields, _ := candidate.(map[string]any)
		if fields["type"] == key || fields["name"] == key {
			return candidate
		}
	}
	return nil
}
