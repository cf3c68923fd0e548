package bench

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/odhsim/odhsim/internal/fieldpath"
)

const soundLoad = `version: 1
name: mine
copies: 3
changes:
- apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}
- apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {b: c}}
  until: {field: data.b, equals: c}
`

func TestALoadFileIsReadOrRefusedWithItsLine(t *testing.T) {
	g := NewWithT(t)
	path := filepath.Join(t.TempDir(), "load.yaml")
	read := func(text string) ([]Load, error) {
		g.Expect(os.WriteFile(path, []byte(text), 0o600)).To(Succeed())
		return Named(path)
	}
	g.Expect(read(soundLoad)).To(ConsistOf(And(HaveField("Name", "mine"), HaveField("Size", 3))))
	for _, row := range []struct{ old, replacement, want string }{
		{"mine", "toggle", ":2: a load needs a name that no built-in one has"},
		{"copies: 3", "copies: 0", ":3: copies must be from 1"},
		{"- apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}\n", "", ":4: a load needs at least two changes"},
		{"metadata: {name: a}}", "}", ":5: an object needs an apiVersion, a kind and a metadata.name"},
		{"data.b", "data..b", `:7: "data..b" is not a field path`},
		{", equals: c", "", ":7: until needs the value"},
		{"equals: c", "equals: c, object: {kind: A}", ":7: with copies, the effect must show in each copy"},
	} {
		_, err := read(strings.Replace(soundLoad, row.old, row.replacement, 1))
		g.Expect(err).To(MatchError(ContainSubstring("load.yaml" + row.want)))
	}
}

func TestAnEffectIsNotTakenFromAnEarlierStatus(t *testing.T) {
	readyAt := func(name string, generation, observed int64) *object {
		status := fields{"observedGeneration": observed, "conditions": []any{fields{"type": "Ready", "status": "True"}}}
		return &object{Object: fields{"metadata": fields{"name": name, "generation": generation}, "status": status}}
	}
	g := NewWithT(t)
	isReady := fileChange{}.effectIn([]string{"a"}, []object{*readyAt("a", 1, 1)})
	g.Expect(isReady(readyAt("a", 1, 1))).To(BeFalse())
	g.Expect(isReady(readyAt("a", 2, 1))).To(BeFalse())
	g.Expect(isReady(readyAt("a", 2, 0))).To(BeFalse())
	g.Expect(isReady(readyAt("b", 2, 2))).To(BeFalse())
	g.Expect(isReady(readyAt("a", 2, 2))).To(BeTrue())

	until := &fileEffect{path: fieldpath.Path{"status", "observedGeneration"}, Equals: 2}
	hasValue := fileChange{Until: until}.effectIn([]string{"a"}, nil)
	g.Expect(hasValue(readyAt("a", 2, 1))).To(BeFalse())
	g.Expect(hasValue(readyAt("a", 2, 2))).To(BeTrue())
}
