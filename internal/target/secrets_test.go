package target

import (
	"slices"
	"testing"
)

func TestWhatCountsAsASecret(t *testing.T) {
	t.Setenv("PASSED", "from-outside")
	t.Setenv("DATABASE", "postgres://me:p%40ssword@db/x")
	t.Setenv(workDirVariable, "ambient-folder")
	program := Program{
		Args: []string{
			"--mode=${PASSED}", "--db", "${DATABASE}", "--api-token=joined", "-password", "apart", "--pass=four",
			"--hook=https://h/path?access_token=in-query&page=second", "--dsn=password=in-string host=server",
			"--header=Authorization: Bearer in-header", "--token-file=/a/path", "--use-token=true", "--rotate-secret", "--verbose",
			"--dir=${WORK_DIR}",
		},
		Env: map[string]string{"API_KEY": "named", "PROXY": "http://me:in-env@proxy", "LEVEL": "debug"},
	}
	secrets := program.secrets(map[string]string{workDirVariable: "/our/folder"})
	for _, secret := range []string{
		"from-outside", "p%40ssword", "p@ssword", "joined", "apart", "four", "in-query", "in-string", "in-header",
		"named", "in-env", "LEVEL=debug",
	} {
		if !slices.Contains(secrets, secret) {
			t.Errorf("%q is not hidden", secret)
		}
	}
	for _, harmless := range []string{"second", "server", "/a/path", "true", "--verbose", "/our/folder", "ambient-folder", "debug"} {
		if slices.Contains(secrets, harmless) {
			t.Errorf("%q is hidden", harmless)
		}
	}
}

func TestVariablesAreExpanded(t *testing.T) {
	t.Setenv("OUTER", "b")
	t.Setenv(kubeconfigVariable, "ambient")
	got, err := expand("${GIVEN} ${OUTER} $${OUTER} $OUTER", map[string]string{"GIVEN": "a"})
	if err != nil || got != "a b ${OUTER} $OUTER" {
		t.Errorf("got %q, %v", got, err)
	}
	if got, err := expand("${KUBECONFIG}", nil); err == nil {
		t.Errorf("the ambient kubeconfig was used: %q", got)
	}
}
