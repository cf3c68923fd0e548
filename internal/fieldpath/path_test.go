package fieldpath

import (
	"slices"
	"testing"
)

func TestAPathLeadsToItsValue(t *testing.T) {
	list := []any{map[string]any{"type": "Ready", "x": 1}, map[string]any{"name": "n", "x": 2}}
	object := map[string]any{"v": map[string]any{"a.io/b": list}}
	for text, want := range map[string]any{
		"v[a.io/b][Ready].x": 1,
		"v[a.io/b][n].x":     2,
		"v[a.io/b][1].x":     2,
		"v[a.io/b][2].x":     nil,
		"v.no.deeper":        nil,
	} {
		path, err := Parse(text)
		if err != nil || path.In(object) != want {
			t.Errorf("%s: got %v, %v", text, path.In(object), err)
		}
	}
}

func TestAMalformedPathIsRefused(t *testing.T) {
	for _, text := range []string{"", "a..b", "a.", "a[b", "a]", "[a]"} {
		if path, err := Parse(text); err == nil {
			t.Errorf("%q was read as %q", text, []string(path))
		}
	}
}

func TestChildrenOfOnePathAreIndependent(t *testing.T) {
	parent := append(make(Path, 0, 4), "spec")
	first := parent.Child("a")
	second := parent.Child("b.io/c")
	if first.String() != "spec.a" || second.String() != "spec[b.io/c]" {
		t.Errorf("got %s and %s", first, second)
	}
}

func FuzzFieldPath(f *testing.F) {
	f.Add("metadata.labels[a.io/b].c[0]")
	f.Fuzz(func(t *testing.T, text string) {
		path, err := Parse(text)
		if err != nil {
			return
		}
		again, err := Parse(path.String())
		if err != nil || !slices.Equal(again, path) {
			t.Errorf("%q is written as %q, which reads as %q, %v", text, path, []string(again), err)
		}
	})
}
