package manifest

import (
	"errors"
	"strings"
	"testing"
)

const editable = `# The platform.
kind: Other
---
kind: Cluster
spec:
  components:
    # Nobody uses this.
    old:
      state: Managed # for now
      items:
      - a

    # Models.
    serving: {state: Managed, mesh: {state: Managed}} # flow
    only:
      child: x
`

func TestAnEditChangesOnlyItsOwnLines(t *testing.T) {
	path := func(text string) []string { return strings.Split("spec.components."+text, ".") }
	cases := []struct {
		name     string
		edit     Edit
		from, to string
	}{
		{"remove a block", Edit{Path: path("old")}, "    old:\n      state: Managed # for now\n      items:\n      - a\n", ""},
		{"remove in a line", Edit{Path: path("serving.mesh")}, ", mesh: {state: Managed}}", "}"},
		{"remove an only child", Edit{Path: path("only.child")}, "only:\n      child: x", "only: {}"},
		{"set", Edit{Path: path("old.state"), Value: "Removed"}, "Managed # for now", "Removed # for now"},
		{"set in a line", Edit{Path: path("serving.mesh.state"), Value: "Removed"}, "mesh: {state: Managed}", "mesh: {state: Removed}"},
		{"add to a block", Edit{Path: path("old.a.b"), Value: "false"}, "      - a\n", "      - a\n      a:\n        b: \"false\"\n"},
		{"add to a line", Edit{Path: path("serving.mode"), Value: "Raw"}, "Managed}} # flow", "Managed}, mode: Raw} # flow"},
		{"rename", Edit{Path: path("old"), NewKey: "new"}, "    old:", "    new:"},
	}
	for _, test := range cases {
		for _, newline := range []string{"\n", "\r\n"} {
			text := strings.ReplaceAll(editable, "\n", newline)
			want := strings.ReplaceAll(strings.Replace(editable, test.from, test.to, 1), "\n", newline)
			got, err := test.edit.Apply(text, ObjectAt(text, 8, "Cluster"))
			if err != nil || got != want {
				t.Errorf("%s, with %q: got %v and\n%s", test.name, newline, err, got)
			}
		}
	}
}

func TestAnEditThatWouldChangeMoreIsRefused(t *testing.T) {
	cases := map[string]string{
		"an anchor that is used again": "kind: A\nspec:\n  a: &same {state: Managed}\n  b: *same\n",
		"an alias":                     "kind: A\nspec:\n  b: &same {state: Managed}\n  a: *same\n",
		"JSON":                         `{"kind": "A", "spec": {"a": {"state": "Managed"}}}`,
		"a template":                   "kind: A\n{{- if .x }}\nspec: {a: {state: Managed}}\n{{- end }}\n",
		"another kind":                 "kind: B\nspec:\n  a: {state: Managed}\n",
	}
	for name, text := range cases {
		edit := Edit{Path: []string{"spec", "a", "state"}, Value: "Removed"}
		got, err := edit.Apply(text, ObjectAt(text, 3, "A"))
		if !errors.Is(err, ErrNotEditable) {
			t.Errorf("%s gave %v and\n%s", name, err, got)
		}
	}
}

func TestAnItemOfAListIsEdited(t *testing.T) {
	text := "kind: List\nitems:\n- kind: A\n  spec: {a: x}\n- spec: {a: x}\n  kind: A"
	got, err := Edit{Path: []string{"spec", "a"}, Value: "z"}.Apply(text, ObjectAt(text, 5, "A"))
	if err != nil || got != strings.Replace(text, "- spec: {a: x}", "- spec: {a: z}", 1) {
		t.Errorf("got %v and\n%s", err, got)
	}
}
