package target_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/odhsim/odhsim/internal/target"
)

func TestABadTargetIsRefusedWithItsLine(t *testing.T) {
	t.Setenv("KUBECONFIG", "/dev/null")
	const start = "version: 1\nname: mine\nimplements: [odh]\n"
	path := filepath.Join(t.TempDir(), "target.yaml")
	for _, row := range []struct{ text, want string }{
		{"", ":1: a target has either programs, install or bundle, or else a cluster"},
		{"install: [absent]\n", ":4: stat "},
		{"install: [.]\nreplaces: [workbenches]\n", ":5: a module runs beside the reference"},
		{"install: [.]\nreplaces: [workbenches, kserve]\n", ":5: a target is one module"},
		{"install: [.]\nreplaces: [workbenches]\nmodule: {kind: A}\n", ":6: a target that replaces a component takes no module"},
		{"programs:\n- name: a\n  command: /bin/sh\n  environment: {}\n", `:7: unknown field "environment"`},
		{"programs:\n- name: a\n  command: absent\n", ":6: stat "},
		{"programs:\n- name: a\n  command: ${ODHSIM_UNSET}\n", ":6: a path is needed here: the variable ODHSIM_UNSET is not set"},
		{"defects: [BUG-0]\ncluster: {kubeconfig: /dev/null, context: c}\n", `:4: unknown defect "BUG-0"`},
		{"cluster: {kubeconfig: /dev/null}\n", ":4: a cluster needs a context"},
		{"cluster: {kubeconfig: '${KUBECONFIG}', context: c}\n", ":4: a path is needed here: the variable KUBECONFIG is not set"},
	} {
		if err := os.WriteFile(path, []byte(start+row.text), 0o600); err != nil {
			t.Fatal(err)
		}
		_, err := target.Load(path)
		if err == nil || !strings.Contains(err.Error(), "target.yaml"+row.want) {
			t.Errorf("%q: got %v, want %s", row.text, err, row.want)
		}
	}
}

func TestTheExampleTargetsLoad(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"crd/bases", "rbac/role.yaml", "rbac-base/event_recorder_clusterrole.yaml", "webhook/manifests.yaml"} {
		if err := os.MkdirAll(filepath.Join(dir, name), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	variables := []string{"ODH_BINARY", "ODH_MANIFESTS", "ODH_CONFIG", "KMM_MANAGER", "KMM_WEBHOOK", "KMM_CONFIG", "OLM_BINARY", "OLM_CRDS"}
	for _, variable := range variables {
		t.Setenv(variable, dir)
	}
	for _, name := range []string{"opendatahub-operator", "kmm", "kmm-2.6", "olm"} {
		if _, err := target.Load("../../docs/examples/" + name + ".yaml"); err != nil {
			t.Error(err)
		}
	}
}

func FuzzTarget(f *testing.F) {
	f.Add("version: 1\nname: a\nimplements: [odh]\nsettle: 1s\nprograms: [{name: a, command: /bin/sh, args: ['$${A}'], " +
		"env: {B: '${WORK_DIR}'}, ready: 'http://127.0.0.1:1/', webhooks: {port: 1}}]")
	f.Add("version: 1\ndefects: [BUG-1]\nwaivers: [{check: a, reason: b}]\ncluster: {kubeconfig: /dev/null, context: c}")
	path := filepath.Join(f.TempDir(), "target.yaml")
	f.Fuzz(func(t *testing.T, text string) {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		_, err := target.Load(path)
		if err != nil && !strings.HasPrefix(err.Error(), path+":") {
			t.Errorf("the error does not name the file: %v", err)
		}
	})
}
