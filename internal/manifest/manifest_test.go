package manifest_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/odhsim/odhsim/internal/manifest"
)

const clean = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\ndata:\n  text: |\n    one\n    two\n"

func TestFilesAsSavedReadTheSame(t *testing.T) {
	want, err := manifest.Objects("f", []byte(clean))
	if err != nil || len(want) != 1 {
		t.Fatal(want, err)
	}
	utf16 := []byte{0xff, 0xfe}
	for _, b := range []byte(clean) {
		utf16 = append(utf16, b, 0)
	}
	for name, text := range map[string]string{
		"byte-order mark": "\ufeff" + clean,
		"CRLF":            strings.ReplaceAll(clean, "\n", "\r\n"),
		"UTF-16":          string(utf16),
		"empty documents": "---\n# nothing\n---\n" + clean + "---\n",
		"JSON with tabs": `{
			"apiVersion": "v1", "kind": "ConfigMap",
			"metadata": {"name": "a"}, "data": {"text": "one\ntwo\n"}}`,
		"Latin-1 comment": "# caf\xe9\n" + clean,
		"typed list":      "apiVersion: v1\nkind: ConfigMapList\nitems:\n- {metadata: {name: a}, data: {text: \"one\\ntwo\\n\"}}",
		"list":            "apiVersion: v1\nkind: List\nitems:\n- " + strings.ReplaceAll(clean, "\n", "\n  "),
	} {
		got, err := manifest.Objects("f", []byte(text))
		if err != nil || len(got) != 1 || !reflect.DeepEqual(got[0].Object, want[0].Object) {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
}

func TestUnquotedWordsMeanWhatKubectlMakesOfThem(t *testing.T) {
	got, err := manifest.Value("f", `[no, "no", 0.10, 7]`)
	want := []any{false, "no", 0.1, int64(7)}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %#v, %v", got, err)
	}
}

func TestBadInputNamesItsLine(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 12; i++ {
		bomb += fmt.Sprintf("a%d: &a%d [%s]\n", i, i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 9))
	}
	for _, test := range []struct{ text, want string }{
		{"a: 1\nb: 2\na: 3\n", `f:3: duplicate key "a", first set on line 1`},
		{"a: 1\nb: {{ .Values.b }}\n", "f:2: this is an unrendered template"},
		{"a: 1\n{{- if .x }}\nb: 2\n", "f:2: this is an unrendered template"},
		{"a: 1\n\tb: 2\n", "f:2: this line is indented with a tab"},
		{"a: 1\n---\nb: caf\xe9\n", "f:3: this text is not UTF-8"},
		{"a: 1\n--- b\n", `f:2: only a comment may follow "---"`},
		{"%YAML 1.1\n---\na: 1\n", "f:1: kubectl cannot read a YAML directive"},
		{"a: 1\r---\rb: 2\r", "f:3: kubectl would not see this document"},
		{"{\"a\": 1}\n{\"b\": 1,\n\"b\": 2}", `f:3: duplicate key "b", first set on line 2`},
		{"{\"a\": 1}\n{\n\t\"b\": 1\n\t\"c\": 2}", "f:4: not valid JSON"},
		{"- --name={{.Name}}\n---\na:\n  b:\n    c: 1\n   d: 2\n", "f:6: did not find expected key"},
		{"args:\n- --name={{.Name}}\na:\n  b: 1\n c: 2\n", "f:5: did not find expected key"},
		{"text: |\n  {{ .Name }}\n  \tindented\na:\n  b: 1\n c: 2\n", "f:6: did not find expected key"},
		{"text: 'one\n  {{ .Name }}\n  two'\na:\n  b: 1\n c: 2\n", "f:6: did not find expected key"},
		{"args:\n- --name={{.Name}}\nimage: {{ .Values.image }}\n", "f:3: this is an unrendered template"},
		{"// why\n{\n\"a\": 1}", "f:1: neither JSON nor YAML has this kind of comment"},
		{"kind: Pod\n", "f:1: not a Kubernetes object"},
		{"a: &a [*a]\n", "f:1: alias *a refers to a value that contains it"},
		{bomb, "f:6: aliases expand past the limit"},
		{strings.Repeat("[", 101) + strings.Repeat("]", 101), "f:1: nested deeper than the limit"},
	} {
		_, err := manifest.Objects("f", []byte(test.text))
		if err == nil || !strings.HasPrefix(err.Error(), test.want) {
			t.Errorf("%.30q: got %v, want %s", test.text, err, test.want)
		}
	}
}

func TestAStreamPastTheLimitIsRefused(t *testing.T) {
	_, err := manifest.Read("f", strings.NewReader(strings.Repeat("#", manifest.MaxBytes+1)))
	if err == nil {
		t.Error("it was read")
	}
}

func TestAListItemKnowsItsLines(t *testing.T) {
	const list = "kind: List\nitems:\n- {apiVersion: v1, kind: A}\n- apiVersion: v1\n  kind: B\n  spec:\n    x: [1]\n"
	objects, err := manifest.Objects("f", []byte(list))
	if err != nil {
		t.Fatal(err)
	}
	source := objects[1].Source
	if source.Line() != 4 || source.Line("spec", "x") != 7 || source.Line("spec", "absent") != 6 {
		t.Errorf("got lines %d, %d and %d", source.Line(), source.Line("spec", "x"), source.Line("spec", "absent"))
	}
}

func FuzzObjects(f *testing.F) {
	f.Add([]byte(clean))
	f.Add([]byte("kind: List\nitems: &a [{<<: {kind: A}, apiVersion: v1}]\nb: *a"))
	f.Fuzz(func(t *testing.T, data []byte) {
		objects, err := manifest.Objects("f", data)
		if err != nil && !strings.HasPrefix(err.Error(), "f:") {
			t.Errorf("the error does not name the file: %v", err)
		}
		for _, obj := range objects {
			if obj.Source.Line("kind") < 1 {
				t.Error("an object has no line")
			}
		}
	})
}
