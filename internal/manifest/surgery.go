package manifest

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// A surgery changes the fewest lines of a text that it can. Where a line must be rewritten, the encoder writes the
// smallest field around the change that has lines of its own.
type surgery struct {
	lines   []string
	newline string
}

// A field is a key and its value, in a mapping.
type field struct{ mapping, key, value *yaml.Node }

func (f field) hasOwnLines() bool { return f.mapping.Style&yaml.FlowStyle == 0 }

func (s *surgery) make(e Edit, object *yaml.Node) error {
	// found holds as much of the path as the object has.
	var found []field
	deepest := object
	for _, name := range e.Path {
		key, value := child(deepest, name)
		if value == nil {
			break
		}
		found = append(found, field{mapping: deepest, key: key, value: value})
		deepest = value
	}
	if len(found) < len(e.Path) {
		return s.add(found, deepest, e.Path[len(found):], e.Value)
	}
	last := found[len(found)-1]
	switch {
	case e.NewKey != "":
		s.rename(last.key, e.NewKey)
		return nil
	case e.Value != "":
		last.value.SetString(e.Value)
		return s.rewrite(found)
	case last.hasOwnLines() && len(last.mapping.Content) > 2:
		s.lines = slices.Delete(s.lines, last.key.Line-1, s.endOf(last))
		return nil
	}
	at := slices.Index(last.mapping.Content, last.key)
	last.mapping.Content = slices.Delete(last.mapping.Content, at, at+2)
	return s.rewrite(found[:len(found)-1])
}

func (s *surgery) rename(key *yaml.Node, name string) {
	line := []rune(s.lines[key.Line-1])
	start := min(key.Column-1, len(line))
	s.lines[key.Line-1] = string(line[:start]) + strings.Replace(string(line[start:]), key.Value, name, 1)
}

// add puts a value into a mapping, below keys that the mapping lacks.
func (s *surgery) add(above []field, mapping *yaml.Node, keys []string, value string) error {
	if mapping.Kind != yaml.MappingNode {
		return ErrNotEditable
	}
	added := &yaml.Node{}
	added.SetString(value)
	for _, name := range slices.Backward(keys) {
		key := &yaml.Node{}
		key.SetString(name)
		added = &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{key, added}}
	}
	if mapping.Style&yaml.FlowStyle != 0 {
		mapping.Content = append(mapping.Content, added.Content...)
		return s.rewrite(above)
	}
	lastKey := mapping.Content[len(mapping.Content)-2]
	end := s.endOf(field{key: lastKey})
	indent := strings.Repeat(" ", lastKey.Column-1)
	lines, err := s.encode(added, indent, indent)
	if !strings.HasSuffix(s.lines[end-1], "\n") {
		s.lines[end-1] += s.newline
	}
	s.lines = slices.Insert(s.lines, end, lines...)
	return err
}

// rewrite encodes again the last of some nested fields that has lines of its own.
func (s *surgery) rewrite(nested []field) error {
	for _, f := range slices.Backward(nested) {
		if !f.hasOwnLines() {
			continue
		}
		// The comments above and below stay where they are in the text.
		f.key.HeadComment = ""
		f.key.FootComment = ""
		indent := strings.Repeat(" ", f.key.Column-1)
		// In a list, a dash may stand before the first key.
		start := s.lines[f.key.Line-1][:len(indent)]
		lines, err := s.encode(&yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{f.key, f.value}}, start, indent)
		s.lines = slices.Replace(s.lines, f.key.Line-1, s.endOf(f), lines...)
		return err
	}
	return ErrNotEditable
}

func (s *surgery) encode(mapping *yaml.Node, firstIndent, indent string) ([]string, error) {
	text, err := encode(mapping, false)
	var lines []string
	for line := range strings.Lines(text) {
		start := indent
		if lines == nil {
			start = firstIndent
		}
		lines = append(lines, start+strings.TrimSuffix(line, "\n")+s.newline)
	}
	return lines, err
}

// endOf returns the number of a field's last line. Comments after that may be about the next field, and so do not count.
func (s *surgery) endOf(f field) int {
	end := f.key.Line
	for i := end; i < len(s.lines); i++ {
		content := strings.TrimLeft(s.lines[i], " ")
		if strings.TrimSpace(content) == "" || strings.HasPrefix(content, "#") {
			continue
		}
		column := len(s.lines[i]) - len(content) + 1
		isOwnItem := column == f.key.Column && strings.HasPrefix(content, "- ")
		if column <= f.key.Column && !isOwnItem {
			break
		}
		end = i + 1
	}
	return end
}
