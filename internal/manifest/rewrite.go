package manifest

import (
	"bytes"
	"reflect"
	"slices"

	"go.yaml.in/yaml/v3"
	kubeyaml "sigs.k8s.io/yaml"
)

// Rewrite returns YAML for content, which is this document with another apiVersion, some keys renamed and some left out.
// The rest keeps its comments and its order. renames gives the new keys by the old.
func (d Document) Rewrite(content map[string]any, renames map[string]string) (string, error) {
	// An alias cannot stay if its anchor is in something that has gone, or if only one of its uses has changed.
	for _, keepAliases := range []bool{true, false} {
		root := d.tree()
		if root == nil {
			break
		}
		if !keepAliases {
			root = withoutAliases(root)
		}
		top := root
		if root.Kind == yaml.DocumentNode {
			top = root.Content[0]
		}
		if top.Style == yaml.FlowStyle {
			useBlockStyle(top)
		}
		trim(top, content, renames)
		_, apiVersion := child(top, "apiVersion")
		if apiVersion != nil {
			apiVersion.Value, _ = content["apiVersion"].(string)
		}
		text, err := encode(root, d.indentsLists())
		if err != nil {
			return "", err
		}
		read, err := Value(d.File, text)
		if err == nil && reflect.DeepEqual(read, content) {
			return text, nil
		}
	}
	text, err := kubeyaml.Marshal(content)
	return string(text), err
}

// tree returns a tree that may be changed, with the comments above and below the document, or nil.
func (d Document) tree() *yaml.Node {
	root := &yaml.Node{}
	err := yaml.Unmarshal(d.text, root)
	if err == nil && len(root.Content) > 0 {
		return root
	}
	// An item of a list has no text of its own.
	if d.outline != nil {
		return withoutAliases(d.outline)
	}
	return nil
}

// withoutAliases returns a copy in which each alias is a copy of its anchor's value.
func withoutAliases(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return withoutAliases(node.Alias)
	}
	copied := *node
	copied.Anchor = ""
	copied.Content = nil
	for _, inner := range node.Content {
		copied.Content = append(copied.Content, withoutAliases(inner))
	}
	return &copied
}

// useBlockStyle turns JSON into YAML. Texts keep their quotes, since "no" would otherwise be false to kubectl.
func useBlockStyle(node *yaml.Node) {
	node.Style &^= yaml.FlowStyle
	for _, inner := range node.Content {
		useBlockStyle(inner)
	}
}

// trim renames or removes the keys that value lacks.
func trim(node *yaml.Node, value any, renames map[string]string) {
	items, isList := value.([]any)
	if isList && node.Kind == yaml.SequenceNode && len(items) == len(node.Content) {
		for i, item := range items {
			trim(node.Content[i], item, renames)
		}
	}
	fields, isObject := value.(map[string]any)
	if !isObject || node.Kind != yaml.MappingNode {
		return
	}
	var kept []*yaml.Node
	for pair := range slices.Chunk(node.Content, 2) {
		key := pair[0]
		_, stays := fields[key.Value]
		_, renamed := fields[renames[key.Value]]
		if key.Tag == "!!merge" {
			// The encoder would write the tag out.
			key.Tag = ""
			kept = append(kept, pair...)
			continue
		}
		if !stays && renamed {
			key.Value = renames[key.Value]
		}
		if stays || renamed {
			trim(pair[1], fields[key.Value], renames)
			kept = append(kept, pair...)
		}
	}
	node.Content = kept
}

// indentsLists reports whether the document's first list is further in than its key.
func (d Document) indentsLists() bool {
	pending := []*yaml.Node{d.outline}
	for d.outline != nil && len(pending) > 0 {
		node := pending[0]
		pending = append(pending[1:], node.Content...)
		for i := 1; node.Kind == yaml.MappingNode && i < len(node.Content); i += 2 {
			list := node.Content[i]
			if list.Kind == yaml.SequenceNode && list.Style != yaml.FlowStyle {
				return list.Column > node.Content[i-1].Column
			}
		}
	}
	return false
}

func encode(root *yaml.Node, indentLists bool) (string, error) {
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	if !indentLists {
		encoder.CompactSeqIndent()
	}
	err := encoder.Encode(root)
	if err != nil {
		return "", err
	}
	err = encoder.Close()
	return text.String(), err
}
