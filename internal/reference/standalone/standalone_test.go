package standalone

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/odhsim/odhsim/internal/api"
)

func TestExportNamesTheFilesThatItWritesAndReplacesNone(t *testing.T) {
	dir := t.TempDir()
	path, err := Export(dir, "odhsim", api.Projects, Options{Defects: "none"})
	if err != nil {
		t.Fatal(err)
	}
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	wanted := []string{"--port=9443", "--port=9445", "--defects=none", "--flavour=odh"}
	manifests, _ := filepath.Glob(filepath.Join(dir, "*-*.yaml"))
	if len(manifests) != 7 {
		t.Errorf("want CRDs and roles for three projects and webhooks for one, got %v", manifests)
	}
	for _, manifest := range manifests {
		wanted = append(wanted, filepath.Base(manifest))
	}
	for _, want := range wanted {
		if !strings.Contains(string(text), want) {
			t.Errorf("%s is missing from:\n%s", want, text)
		}
	}
	_, err = Export(dir, "another", []api.Project{api.ProjectOLM}, Options{})
	after, _ := os.ReadFile(path)
	if err == nil || !bytes.Equal(text, after) {
		t.Errorf("a second export should fail and change nothing: %v", err)
	}
}

func TestBadChoicesAreNamed(t *testing.T) {
	cases := []struct {
		project api.Project
		options Options
		want    string
	}{
		{"other", Options{}, `unknown project "other"`},
		{api.ProjectOLM, Options{Flavour: "other"}, `unknown flavour "other"`},
		{api.ProjectOLM, Options{Defects: "other"}, `unknown defect "other"`},
	}
	for _, test := range cases {
		_, err := Export(t.TempDir(), "odhsim", []api.Project{test.project}, test.options)
		if err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("got %v, want %s", err, test.want)
		}
	}
}

func TestServeNamesThePhaseThatFailed(t *testing.T) {
	options := Options{Kubeconfig: filepath.Join(t.TempDir(), "missing")}
	err := Serve(t.Context(), api.ProjectOLM, options, io.Discard)
	if err == nil || !strings.HasPrefix(err.Error(), "connecting to the cluster: ") {
		t.Errorf("got %v", err)
	}
}
