package manifest_test

import (
	"reflect"
	"slices"
	"testing"

	"github.com/odhsim/odhsim/internal/manifest"
)

func TestTextKeepsItsValue(t *testing.T) {
	for _, test := range []struct{ name, document, want string }{
		{"blank first line", "a:\n- |\n\n  one\n  two\n", "\none\ntwo\n"},
		{"indentation indicator", "a:\n- |2\n    one\n  two\n", "  one\ntwo\n"},
		{"kept blank lines", "a:\n- |2+\n\n  one\n\n", "\none\n\n"},
		{"folded", "a:\n- >\n  one\n    two\n  three\n", "one\n  two\nthree\n"},
		{"surrogate pair", `{"a": ["\ud83d\ude80"]}`, "\U0001f680"},
		{"escaped slash", `{"a": ["a\/b"]}`, "a/b"},
		{"JSON after a separator", "---\n" + `{"a": ["\ud83d\ude80"]}`, "\U0001f680"},
		{"JSON with a comment", `{"a": ["b"]} # why`, "b"},
		{"flow style", `{"a": [b,]}`, "b"},
	} {
		got, err := manifest.Value("f", test.document)
		want := map[string]any{"a": []any{test.want}}
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %q, %v", test.name, got, err)
		}
	}
}

func TestEachDocumentOfAStreamKnowsItsLine(t *testing.T) {
	for _, test := range []struct {
		name, stream string
		lines        []int
	}{
		{"YAML", "---\na: 1\n--- # next\n\n---\n---\nb: 1\na: 2\n...\n", []int{2, 8}},
		{"CRLF", "a: 1\r\n---\r\na: 2\r\n", []int{1, 3}},
		{"JSON lines", "{\"a\": 1}\n{\"a\": 2}{\"a\": 3}\n\n{\n\"a\":\n4}", []int{1, 2, 2, 5}},
		{"JSON and YAML", "{\"a\": 1}\n---\na: 2\n---\n{\"a\": 3}\n", []int{1, 3, 5}},
		{"marks after separators", "\ufeffa: 1\n---\n\ufeffa: 2\n", []int{1, 3}},
		{"marks before separators", "\ufeff---\na: 1\n\ufeff---\na: 2\n", []int{2, 4}},
		{"marks in JSON", "\ufeff{\"a\": 1}\n\ufeff{\"a\": 2}\ufeff{\"a\": 3}", []int{1, 2, 2}},
	} {
		documents, err := manifest.Documents("f", []byte(test.stream))
		var lines []int
		for i, document := range documents {
			lines = append(lines, document.Line("a"))
			value, err := document.Value()
			fields, _ := value.(map[string]any)
			if fields["a"] != int64(i+1) {
				t.Errorf("%s: document %d is %v, %v", test.name, i, value, err)
			}
		}
		if !slices.Equal(lines, test.lines) {
			t.Errorf("%s: got lines %v, %v", test.name, lines, err)
		}
	}
}
