package check

import (
	"strings"
	"testing"

	"github.com/odhsim/odhsim/internal/manifest"
)

func TestEachDifferenceGetsItsTopic(t *testing.T) {
	for _, test := range []struct{ written, read, want string }{
		{"{a: 1, b: {}}", "{a: 1, c: {d: {}}}", ""},
		{"{a: 1}", "{a: 1, b: {c: x}}", "defaulted spec.b"},
		{"{a: ''}", "{a: x}", "defaulted spec.a"},
		{"{a: 1024Mi, b: 60s, c: 1}", "{a: 1Gi, b: 1m0s, c: '1'}", "respelled spec.a, respelled spec.b, respelled spec.c"},
		{"{a: 1, b: false, c: []}", "{a: 1}", "respelled spec.b, respelled spec.c"},
		{"{a: 1, b: {c: x}}", "{a: 1}", "lost spec.b"},
		{"{a: false}", "{a: true}", "lost spec.a"},
		{"{a: [x, z]}", "{a: [x]}", "lost spec.a[1]"},
		{"{a: 1, commit: '1e-999999999'}", "{a: 1}", "lost spec.commit"},
	} {
		pair, err := manifest.Value("f", "["+test.written+", "+test.read+"]")
		if err != nil {
			t.Fatal(err)
		}
		sides := pair.([]any)
		var got []string
		for _, ch := range changes(specPath, sides[0], sides[1]) {
			got = append(got, ch.topic()+" "+ch.path.String())
		}
		if strings.Join(got, ", ") != test.want {
			t.Errorf("%s read as %s: got %v", test.written, test.read, got)
		}
	}
}

func TestChangesAreShownUnderTheirKeys(t *testing.T) {
	written := must(manifest.Value("written", "{a: {kept: 1, size: 1024Mi}, list: [{name: a}]}"))
	read := must(manifest.Value("read", "{a: {added: {b: 2}, kept: 1, size: 1Gi}, list: [{name: a, port: 1}]}"))
	const want = `  spec:
    a:
+     added:
+       b: 2
-     size: 1024Mi
+     size: 1Gi
    list:
      - # item 0
+       port: 1`
	got := yamlDiff(changes(specPath, written, read))
	if got != want {
		t.Error(got)
	}
}
