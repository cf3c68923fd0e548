package check

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/reports"
)

func TestNoExcerptShowsASecretsValue(t *testing.T) {
	for _, file := range []string{
		"kind: Secret\ndata:\n  a: hunter2\n---\nkind: Notebook\n---\nstringData: {a: hunter2}\nkind: Secret",
		`{"kind": "List", "items": [{"kind": "Notebook"}, {"kind": "Secret", "data": {"a": "hunter2"}}]}`,
		"resources: [missing.yaml]\nsecretGenerator:\n- literals: [a=hunter2]",
		"- op: add\n  path: /data/a\n  value: hunter2",
		"database:\n  password: hunter2\nresources: {}",
		"apiVersion: v1\nkind: {{ .Kind }}\ndata:\n  a: hunter2",
	} {
		lines := strings.Split(file, "\n")
		for i := range lines {
			shown := excerpt(lines, i+1).Text
			if strings.Contains(shown, "hunter2") {
				t.Errorf("line %d shows:\n%s", i+1, shown)
			}
		}
	}
}

func TestTheClusterGetsASecretsKeysAndTypeAlone(t *testing.T) {
	secret := parsed(`{apiVersion: v1, kind: Secret, data: {a: hunter2}, stringData: {b: hunter2},
  metadata: {name: s, annotations: {copy: hunter2, opendatahub.io/connection-type-ref: s3}}}`)[0]
	sent := api.JSON(withoutValues(secret))
	if strings.Contains(sent, "hunter2") || !strings.Contains(sent, `{"a":"hidden","b":"hidden"}`) || !strings.Contains(sent, `"s3"`) {
		t.Error(sent)
	}
}

func TestAFindingGetsItsLinesAndItsPathFromTheRoot(t *testing.T) {
	root := t.TempDir()
	for _, folder := range []string{".git", "deploy"} {
		err := os.Mkdir(filepath.Join(root, folder), 0o700)
		if err != nil {
			t.Fatal(err)
		}
	}
	t.Chdir(filepath.Join(root, "deploy"))
	err := os.WriteFile("a.yaml", []byte("\ufeffkind: A\r\n---\r\nkind: B\r\nb: 1\r\nc: 2\r\nd: 3\r\n"), 0o600)
	if err != nil {
		t.Fatal(err)
	}
	remarks := []reports.Remark{{Level: reports.Error, File: "a.yaml", Line: 3}}
	AddSources(&reports.Result{Inputs: []reports.Input{{Remarks: remarks}}})
	want := reports.Excerpt{FirstLine: 3, Text: "kind: B\nb: 1\nc: 2"}
	if remarks[0].Source != want || remarks[0].PathInRepository != "deploy/a.yaml" {
		t.Errorf("got %#v", remarks[0])
	}
}
