package manifest_test

import (
	"testing"

	"github.com/odhsim/odhsim/internal/manifest"
)

func TestRewriteKeepsCommentsAndOrder(t *testing.T) {
	for name, test := range map[string]struct{ written, content, want string }{
		"comments": {
			"# Top.\n\nkind: K\napiVersion: a/v1 # Ours.\nspec:\n  z: 1\n  # Why.\n  old:\n    list:\n      - 'no'\n  gone: 2\n",
			"{kind: K, apiVersion: a/v2, spec: {z: 1, new: {list: ['no']}}}",
			"# Top.\n\nkind: K\napiVersion: a/v2 # Ours.\nspec:\n  z: 1\n  # Why.\n  new:\n    list:\n      - 'no'\n",
		},
		"an anchor that stays": {
			"kind: K\napiVersion: a/v1\nz: &state {a: 1}\nold: *state\n",
			"{kind: K, apiVersion: a/v2, z: {a: 1}, new: {a: 1}}",
			"kind: K\napiVersion: a/v2\nz: &state {a: 1}\nnew: *state\n",
		},
		"an anchor that goes": {
			"kind: K # Kept.\napiVersion: a/v1\ngone: &state {a: 1}\nz: *state\n",
			"{kind: K, apiVersion: a/v2, z: {a: 1}}",
			"kind: K # Kept.\napiVersion: a/v2\nz: {a: 1}\n",
		},
		"JSON": {
			`{"kind": "K", "apiVersion": "a/v1", "z": ["no"]}`,
			"{kind: K, apiVersion: a/v2, z: ['no']}",
			"\"kind\": \"K\"\n\"apiVersion\": \"a/v2\"\n\"z\":\n- \"no\"\n",
		},
	} {
		documents, err := manifest.Documents(name, []byte(test.written))
		if err != nil {
			t.Fatal(err)
		}
		content, err := manifest.Value(name, test.content)
		if err != nil {
			t.Fatal(err)
		}
		got, err := documents[0].Rewrite(content.(map[string]any), map[string]string{"old": "new"})
		if err != nil || got != test.want {
			t.Errorf("%s: %v\n%s", name, err, got)
		}
	}
}
