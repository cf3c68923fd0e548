package testbed_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/fleet"
	"github.com/odhsim/odhsim/internal/target"
	"github.com/odhsim/odhsim/internal/testbed"
)

func write(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// The digests are of upstream's spec.versions, without descriptions, as JSON with sorted keys.
func TestSchemasAreThePublishedOnes(t *testing.T) {
	published := map[string]string{
		"DataScienceCluster":  "f90cbe50e9eb4857",
		"DSCInitialization":   "5573819a3b22d127",
		"HardwareProfile":     "6c03e200d6171816",
		"Operator":            "4ee0d905d80a13a0",
		"PreflightValidation": "bf80376ddb1afbd8",
	}
	crds, err := testbed.PublishedCRDs(api.ODH)
	if err != nil || len(crds) != len(published) {
		t.Fatal(len(crds), err)
	}
	for _, crd := range crds {
		var versions any
		if err := api.Reshape(crd.Spec.Versions, &versions); err != nil {
			t.Fatal(err)
		}
		hash := sha256.New()
		encoder := json.NewEncoder(hash)
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(versions); err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprintf("%.8x", hash.Sum(nil)); got != published[crd.Spec.Names.Kind] {
			t.Errorf("%s has digest %s", crd.Name, got)
		}
	}
}

func TestEveryPresetLoads(t *testing.T) {
	if presets := fleet.Presets(); len(presets) != 5 {
		t.Errorf("got presets %v", presets)
	}
	for _, name := range fleet.Presets() {
		if plan, err := fleet.Load(name); err != nil || plan.Size() == 0 {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestABadFleetIsRefusedWithItsLineAndTheChoices(t *testing.T) {
	const start = "version: 1\npools:\n- name: a\n"
	for text, want := range map[string]string{
		start + "  count: -1\n":                                    "f:4: a count of -1 is not possible: choose from 0 to 5000",
		start + "  count: many\n":                                  "f:4: expected int",
		start + "  gpus: 2\n":                                      `f:4: unknown field "gpus"`,
		start + "  memory: 64 GB\n":                                `f:4: memory "64 GB" is not a positive quantity`,
		start + "- name: a\n":                                      `f:4: there is already a pool named "a"`,
		start + "  module: amd\n":                                  "f:4: module \"amd\" must be namespace/name",
		"pools: []\n":                                              `f:1: the format version is missing`,
		"version: 2\npools: []\n":                                  `f:1: format version "2" is not one that this odhsim reads`,
		"apiVersion: v1\nkind: Pod\n":                              "f:1: a fleet is made of Nodes",
		start + "  taints: [{key: k, effect: Never}]\n":            `f:4: unknown effect "Never": choose from [NoSchedule`,
		start + "  accelerators:\n    count: 1\n    model: B9\n":   `f:6: unknown model "B9": choose from A100, A100-40GB, Gaudi, H100,`,
		start + "  accelerators: {model: T4, count: 1, mig: {}}\n": "f:4: T4 has no MIG: choose from A100, A100-40GB, H100, H200",
		start + "  accelerators:\n    model: H100\n    count: 1\n    mig:\n      instances: {3g.40gb: 2, 1g.10gb: 1}\n": "f:8: this layout is impossible: it needs 7 of 7 compute slices and 9 of 8 memory slices; one GPU holds at most 7 x 1g.10gb",
		start + "  accelerators: {model: H200, count: 1, mig: {instances: {1g.10gb: 1}}}\n":                             "f:4: 1 x 1g.10gb is impossible: one GPU holds at most 7 x 1g.18gb",
		start + "  accelerators: {model: MI300X, count: 8, partitions: {styles: {cpx_nps1: 4}}}\n":                      "f:4: the styles cover 4 GPUs, but the node has 8",
	} {
		if _, err := fleet.Parse("f", []byte(text)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestABadTargetIsRefusedWithItsLine(t *testing.T) {
	t.Setenv("KUBECONFIG", "/dev/null")
	const start = "version: 1\nname: mine\nimplements: [odh]\n"
	for text, want := range map[string]string{
		start: ":1: a target has either programs or a cluster",
		start + "programs:\n- name: a\n  command: /bin/sh\n  environment: {}\n":    `:7: unknown field "environment"`,
		start + "programs:\n- name: a\n  command: absent\n":                        ":6: stat ",
		start + "programs:\n- name: a\n  command: ${ODHSIM_UNSET}\n":               ":6: a path is needed here: the variable ODHSIM_UNSET is not set",
		start + "defects: [BUG-0]\ncluster: {kubeconfig: /dev/null, context: c}\n": `:4: unknown defect "BUG-0"`,
		start + "cluster: {kubeconfig: /dev/null}\n":                               ":4: a cluster needs a context",
		start + "cluster: {kubeconfig: '${KUBECONFIG}', context: c}\n":             ":4: a path is needed here: the variable KUBECONFIG is not set",
	} {
		if _, err := target.Load(write(t, "target.yaml", text)); err == nil || !strings.Contains(err.Error(), "target.yaml"+want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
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
	for _, variable := range []string{"ODH_BINARY", "ODH_MANIFESTS", "ODH_CONFIG", "KMM_MANAGER", "KMM_WEBHOOK", "KMM_CONFIG", "OLM_BINARY", "OLM_CRDS"} {
		t.Setenv(variable, dir)
	}
	for _, name := range []string{"opendatahub-operator", "kmm", "olm"} {
		if _, err := target.Load("../../docs/examples/" + name + ".yaml"); err != nil {
			t.Error(err)
		}
	}
}

func FuzzFleet(f *testing.F) {
	f.Add([]byte("version: 1\npools: [{name: a, accelerators: {model: H100, count: 2, mig: {strategy: mixed, gpus: 1, config: all-balanced}, timeSlicing: {replicas: 2}}}]"))
	f.Add([]byte("{apiVersion: v1, kind: Node, metadata: {name: a}, status: {allocatable: {a.io/b: 1}}}"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if plan, err := fleet.Parse("f", data); err != nil && !strings.HasPrefix(err.Error(), "f:") || plan.Size() > fleet.MaxNodes {
			t.Errorf("got %d nodes and %v", plan.Size(), err)
		}
	})
}

func FuzzTarget(f *testing.F) {
	f.Add("version: 1\nname: a\nimplements: [odh]\nsettle: 1s\nprograms: [{name: a, command: /bin/sh, args: ['$${A}'], env: {B: '${WORK_DIR}'}, ready: 'http://127.0.0.1:1/', webhooks: {port: 1}}]")
	f.Add("version: 1\ndefects: [BUG-1]\nwaivers: [{check: a, reason: b}]\ncluster: {kubeconfig: /dev/null, context: c}")
	path := filepath.Join(f.TempDir(), "target.yaml")
	f.Fuzz(func(t *testing.T, text string) {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := target.Load(path); err != nil && !strings.HasPrefix(err.Error(), path+":") {
			t.Errorf("the error does not name the file: %v", err)
		}
	})
}
