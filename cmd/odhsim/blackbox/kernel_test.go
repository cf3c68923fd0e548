package blackbox

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestTheManualsKernelUpgradeIsTrue(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	files := u.blocks("yaml", "docs/kernel.md")
	u.write("gpu/module.yaml", files[0])
	u.write("gpu/notebook.yaml", files[1])
	u.write("nodes.yaml", files[2])
	statuses := []int{1, 0, 0}
	sessions := u.blocks("console", "docs/kernel.md")
	u.Expect(sessions).To(HaveLen(len(statuses)))
	for i, session := range sessions {
		command, shown, _ := strings.Cut(session, "\n")
		output := u.run(statuses[i], strings.Fields(strings.TrimPrefix(command, "$ odhsim "))...)
		for line := range strings.Lines(shown) {
			u.Expect(output).To(ContainSubstring(line), command)
		}
		// The manual makes this change after its first run.
		u.write("gpu/module.yaml", strings.Replace(files[0], "el9_4", "el9", 1))
	}
}

func TestCurrentKMMPassesItsScenarios(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	output := u.run(0, "run", "--kmm", "2.6", "--jobs", "1", "--tags", "@preflight")
	u.Expect(output).To(ContainSubstring("Known defects shown: D3, D6, D7, D8, D9"))
}

func TestCheckTakesOpenShiftsPreflightForTodaysKMM(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	const validation = "---\n{apiVersion: kmm.sigs.x-k8s.io/v1beta2, kind: PreflightValidationOCP, "
	manifests := validation + "metadata: {name: next}, spec: {kernelVersion: 6.1.0, dtkImage: a}}\n" +
		validation + "metadata: {name: old}, spec: {releaseImage: a}}\n"
	u.Expect(u.run(1, "check", u.write("preflight.yaml", manifests))).To(And(
		ContainSubstring("KMM 2.6, since the manifests have its fields"),
		ContainSubstring("PreflightValidationOCP next: admitted"),
		ContainSubstring("spec.releaseImage: only KMM 2.1 has it"),
	))
}
