package fleet

import (
	"strings"
	"testing"
)

func TestEveryPresetLoads(t *testing.T) {
	presets := Presets()
	if len(presets) != 5 {
		t.Errorf("got presets %v", presets)
	}
	for _, name := range presets {
		plan, err := Load(name)
		if err != nil || plan.Size() == 0 {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestABadFleetIsRefusedWithItsLineAndTheChoices(t *testing.T) {
	const start = "version: 1\npools:\n- name: a\n"
	for _, row := range []struct{ text, want string }{
		{start + "  count: -1\n", "f:4: a count of -1 is not possible: choose from 0 to 5000"},
		{start + "  count: many\n", "f:4: expected int"},
		{start + "  gpus: 2\n", `f:4: unknown field "gpus"`},
		{start + "  memory: 64 GB\n", `f:4: memory "64 GB" is not a positive quantity`},
		{start + "- name: a\n", `f:4: there is already a pool named "a"`},
		{start + "  module: amd\n", `f:4: module "amd" must be namespace/name`},
		{"pools: []\n", "f:1: the format version is missing"},
		{"version: 2\npools: []\n", `f:1: format version "2" is not one that this odhsim reads`},
		{"apiVersion: v1\nkind: Pod\n", "f:1: a fleet is made of Nodes"},
		{start + "  taints: [{key: k, effect: Never}]\n", `f:4: unknown effect "Never": choose from [NoSchedule`},
		{start + "  accelerators:\n    count: 1\n    model: B9\n", `f:6: unknown model "B9": choose from A100, A100-40GB, Gaudi, H100,`},
		{start + "  accelerators: {model: T4, count: 1, mig: {}}\n", "f:4: T4 has no MIG: choose from A100, A100-40GB, H100, H200"},
		{
			start + "  accelerators:\n    model: H100\n    count: 1\n    mig:\n      instances: {3g.40gb: 2, 1g.10gb: 1}\n",
			"f:8: this layout is impossible: it needs 7 of 7 compute slices and 9 of 8 memory slices; one GPU holds at most 7 x 1g.10gb",
		},
		{
			start + "  accelerators: {model: H200, count: 1, mig: {instances: {1g.10gb: 1}}}\n",
			"f:4: 1 x 1g.10gb is impossible: one GPU holds at most 7 x 1g.18gb",
		},
		{
			start + "  accelerators: {model: MI300X, count: 8, partitions: {styles: {cpx_nps1: 4}}}\n",
			"f:4: the styles cover 4 GPUs, but the node has 8",
		},
	} {
		_, err := Parse("f", []byte(row.text))
		if err == nil || !strings.HasPrefix(err.Error(), row.want) {
			t.Errorf("%q: got %v, want %s", row.text, err, row.want)
		}
	}
}

func FuzzFleet(f *testing.F) {
	f.Add([]byte("version: 1\npools: [{name: a, accelerators: {model: H100, count: 2, " +
		"mig: {strategy: mixed, gpus: 1, config: all-balanced}, timeSlicing: {replicas: 2}}}]"))
	f.Add([]byte("{apiVersion: v1, kind: Node, metadata: {name: a}, status: {allocatable: {a.io/b: 1}}}"))
	f.Fuzz(func(t *testing.T, data []byte) {
		plan, err := Parse("f", data)
		if err != nil && !strings.HasPrefix(err.Error(), "f:") {
			t.Errorf("the error does not name the file: %v", err)
		}
		if plan.Size() > MaxNodes {
			t.Errorf("got %d nodes", plan.Size())
		}
	})
}
