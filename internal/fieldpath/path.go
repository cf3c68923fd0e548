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

// Parse reads a path. Brackets hold a key that has dots in it, or one into a list.
func Parse(text string) (Path, error) {
	var path Path
	for rest := "." + text; rest != ""; {
		parts := segment.FindStringSubmatch(rest)
		if parts == nil {
			return nil, fmt.Errorf("%q is not a field path, such as spec.components.ray or status.conditions[Ready]", text)
		}
		path, rest = append(path, parts[1]+parts[2]), rest[len(parts[0]):]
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
			value = item(parent, key)
		default:
			return nil
		}
	}
	return value
}

func item(list []any, key string) any {
	if i, err := strconv.Atoi(key); err == nil && i >= 0 && i < len(list) {
		return list[i]
	}
	for _, candidate := range list {
		if fields, _ := candidate.(map[string]any); fields["type"] == key || fields["name"] == key {
			return candidate
		}
	}
	return nil
}
