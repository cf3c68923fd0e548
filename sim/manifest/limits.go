package manifest

import (
	"fmt"

	"go.yaml.in/yaml/v3"
)

// complexKey is also what a template's double braces look like to a parser.
const complexKey = "a key must be text"

// An extent is how large a node is with its aliases expanded.
type extent struct{ values, height int }

// An inspector refuses what is too deep, expands too far or is ambiguous, without expanding anything.
type inspector struct {
	file    string
	aliased int
	extents map[*yaml.Node]extent
}

func (in *inspector) inspect(node *yaml.Node, depth int) (extent, *Error) {
	size := extent{1 + len(node.Value)/100, 1}
	if node.Kind == yaml.AliasNode {
		var complete bool
		if size, complete = in.extents[node.Alias]; !complete {
			return size, in.refuse(node, "alias *%s refers to a value that contains it", node.Value)
		}
		if in.aliased += size.values; in.aliased > MaxAliased {
			return size, in.refuse(node, "aliases expand past the limit of %d values", MaxAliased)
		}
	}
	if depth+size.height-1 > MaxDepth {
		return size, in.refuse(node, "nested deeper than the limit of %d levels", MaxDepth)
	}
	if err := in.checkKeys(node); err != nil {
		return size, err
	}
	for _, inner := range node.Content {
		innerSize, err := in.inspect(inner, depth+1)
		if err != nil {
			return size, err
		}
		size = extent{size.values + innerSize.values, max(size.height, innerSize.height+1)}
	}
	if node.Anchor != "" {
		in.extents[node] = size
	}
	// Comments mean nothing to us, and the encoder can misplace them.
	node.HeadComment, node.LineComment, node.FootComment = "", "", ""
	return size, nil
}

func (in *inspector) checkKeys(node *yaml.Node) *Error {
	if node.Kind != yaml.MappingNode {
		return nil
	}
	seen := map[string]int{}
	for i := 0; i < len(node.Content); i += 2 {
		key := node.Content[i]
		if key.Kind == yaml.MappingNode || key.Kind == yaml.SequenceNode {
			return in.refuse(key, complexKey)
		}
		if first, repeated := seen[key.Value]; repeated && key.Tag != "!!merge" {
			return in.refuse(key, "duplicate key %q, first set on line %d", key.Value, first)
		}
		seen[key.Value] = key.Line
	}
	return nil
}

func (in *inspector) refuse(node *yaml.Node, format string, args ...any) *Error {
	return &Error{in.file, node.Line, fmt.Sprintf(format, args...), true}
}
