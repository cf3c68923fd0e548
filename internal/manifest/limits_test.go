package manifest_test

import (
	"strings"
	"testing"

	"github.com/odhsim/odhsim/internal/manifest"
)

func TestTooManyValuesAreRefusedBeforeParsing(t *testing.T) {
	// Each ends in a syntax error, which a parser would have reported first.
	for name, text := range map[string]string{
		"flow list":  "a: [" + strings.Repeat("1,", manifest.MaxValues+1) + "}",
		"block list": strings.Repeat("- 1\n", manifest.MaxValues+1) + "}",
		"JSON":       `{"a": [` + strings.Repeat(`"\"",`, manifest.MaxValues+1) + "}",
	} {
		_, err := manifest.Documents("f", []byte(text))
		if err == nil || !strings.Contains(err.Error(), "more than the limit of 1000000 fields and list items") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestTooManyDocumentsAreRefused(t *testing.T) {
	_, err := manifest.Documents("f", []byte(strings.Repeat("{}\n", manifest.MaxDocuments+5)))
	if err == nil || err.Error() != "f:100001: more than the limit of 100000 documents" {
		t.Errorf("got %v", err)
	}
}

func TestPunctuationInTextIsNotCounted(t *testing.T) {
	commas := strings.Repeat(",", manifest.MaxValues+1)
	for name, text := range map[string]string{
		"block scalar": "a: |\n  " + commas + "\n",
		"quoted":       `{"a": "` + commas + `"}`,
	} {
		_, err := manifest.Documents("f", []byte(text))
		if err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAQuantityPastTheLimitIsRefused(t *testing.T) {
	for _, test := range []struct{ text, want string }{
		{"identifiers:\n- defaultCount: '1e999999999'", `f:2: quantity "1e999999999" is past the limit`},
		{"resources:\n  limits:\n    nvidia.com/gpu: 1E+999999999", "f:3: quantity"},
		{"pools: [{memory: ' 1e-999999999'}]", "f:1: quantity"},
		{"status: {allocatable: {pods: '1.5e99999999999999999999999'}}", "f:1: quantity"},
		{"emptyDir: {sizeLimit: '" + strings.Repeat("9", 1001) + "Gi'}", "f:1: quantity"},
		{"capacity: {memory: {value: '1e9999'}}", "f:1: quantity"},
		{"text: &n '1e9999'\nrequests: {cpu: *n}", "f:2: quantity"},
		{"'1e999999999'", "f:1: quantity"},
	} {
		_, err := manifest.Value("f", test.text)
		if err == nil || !strings.HasPrefix(err.Error(), test.want) {
			t.Errorf("%.50q: got %v", test.text, err)
		}
	}
}

func TestTextThatLooksLikeAQuantityIsKept(t *testing.T) {
	for _, text := range []string{
		"annotations: {commit: '1e999999999', cache-size: '1e9999'}",
		"env: [{name: COMMIT, value: '1e999999999'}]",
		"source: {targetRevision: 1e9999}",
		"target: {name: '1e9999'}",
		"limits: {cpu: '1e3', memory: 1Ei}",
		"'1e9999'",
	} {
		_, err := manifest.Value("f", text)
		if err != nil {
			t.Errorf("%q: %v", text, err)
		}
	}
}
