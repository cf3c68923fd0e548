package steps

import (
	"math/rand"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func argsOf(t *testing.T, text string, docString *string) args {
	t.Helper()
	call, err := Match(text, docString)
	if err != nil {
		t.Fatal(err)
	}
	return args{Call: call, variables: map[string]string{"who": "me", "tricky": "a: [b"}}
}

func TestEachArgumentHasAKnownTypeAndItsOwnName(t *testing.T) {
	for _, step := range compiledSteps() {
		names := step.pattern.SubexpNames()[1:]
		distinct := slices.Compact(slices.Sorted(slices.Values(names)))
		if len(distinct) != len(names) || slices.Contains(names, "") || strings.Contains(step.pattern.String(), ">)") {
			t.Errorf("%s compiles to %s", step.Phrase, step.pattern)
		}
	}
}

func TestArgumentsAreFoundByName(t *testing.T) {
	g := NewWithT(t)
	a := argsOf(t, `it is refused with code 403 without saying "\"$(who)\" $$(who) $(HOME)"`, nil)
	g.Expect(a.number("code")).To(Equal(403))
	g.Expect(a.given("wanted")).To(BeFalse())
	g.Expect(a.text("unwanted")).To(Equal(`"me" $(who) $(HOME)`))
	g.Expect(func() { a.text("misspelt") }).To(PanicWith(ContainSubstring(`no argument named "misspelt"`)))

	a = argsOf(t, `"a", "b, c", and "$(who)" are still Removed`, nil)
	g.Expect(a.list("components")).To(Equal([]string{"a", "b, c", "me"}))
	g.Expect(a.timing()).To(Equal(still))
	g.Expect(a.choice("state")).To(Equal("Removed"))
}

func TestAVariableInYAMLStaysText(t *testing.T) {
	a := argsOf(t, `the Ray has:`, new(`$(who): [$(tricky), 1]`))
	NewWithT(t).Expect(a.mapping("fields")).To(Equal(fields{"me": []any{"a: [b", int64(1)}}))
}

func TestYAMLOfTheWrongShapeIsRefused(t *testing.T) {
	for yaml, want := range map[string]string{"[1]": "a YAML mapping is expected", "a: 1\n---\nb: 2": "only one YAML document"} {
		_, err := argsOf(t, `the Ray has:`, &yaml).mapping("fields")
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(want)))
	}
}

func TestABadStepIsRefusedBeforeItRuns(t *testing.T) {
	for _, test := range []struct {
		text      string
		docString *string
		want      string
	}{
		{`it warned "a"`, nil, `undefined step`},
		{`I record the field "a" of the Ray`, nil, "nearest step: I record field {text} of {object}"},
		{`the Ray has:`, nil, "if, and only if, it ends in a colon"},
		{`the Ray exists`, new("a: b"), "if, and only if, it ends in a colon"},
		{`the Ray has {a: [}`, nil, "its YAML"},
		{`field "a" of the Ray equals:`, new("a: ["), "its YAML"},
	} {
		_, err := Match(test.text, test.docString)
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(test.want)), test.text)
	}
}

func TestAnyQuotedTextIsMatchedAndReadBack(t *testing.T) {
	random := rand.New(rand.NewSource(1))
	pieces := []string{`"`, `\`, "\n", "\t", "n", "$", "$(who)", "(", ")", " saying ", ":", "é"}
	for range 300 {
		text := ""
		for range random.Intn(8) {
			text += pieces[random.Intn(len(pieces))]
		}
		got := argsOf(t, "it warns "+Quote(text), nil).text("warning")
		if got != text {
			t.Errorf("%q came back as %q", text, got)
		}
	}
}

func TestTheReferenceShowsEachStepWithoutArgumentNames(t *testing.T) {
	g := NewWithT(t)
	reference := Reference()
	g.Expect(reference).To(ContainSubstring("`I set {list} to (Managed|Unmanaged|Removed)`"))
	g.Expect(strings.Count(reference, "\n- `")).To(Equal(len(Patterns())))
}
