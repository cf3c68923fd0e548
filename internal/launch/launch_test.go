package launch

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/odhsim/odhsim/internal/testbed"
)

// processTarget writes the target file of an OpenShift AI build, and returns its path.
func processTarget(t *testing.T) string {
	const content = "version: 1\nname: mine\nflavour: rhoai\nimplements: [olm]\nsettle: 5s\nprograms: [{name: mine, command: /bin/sh}]\n"
	path := filepath.Join(t.TempDir(), "mine.yaml")
	NewWithT(t).Expect(os.WriteFile(path, []byte(content), 0o600)).To(Succeed())
	return path
}

func TestOptionsThatDoNotFitAreRefusedBeforeAnythingStarts(t *testing.T) {
	mine := processTarget(t)
	for refusal, options := range map[string]Options{
		"takes no kubeconfig":             {Target: mine, Kubeconfig: "k", Context: "c"},
		"of flavour rhoai, not odh":       {Target: mine, Flavour: "odh"},
		"its own version of OpenShift":    {Kubeconfig: "k", Context: "c", OpenShift: "4.22"},
		"is only for an existing cluster": {AllowWrites: true},
		"no-such-target":                  {Target: "no-such-target"},
		"no-such-operator":                {Prerequisites: []string{"no-such-operator"}},
		"no-such-fleet":                   {Fleet: "no-such-fleet"},
		"no-such-flavour":                 {Flavour: "no-such-flavour"},
		"BUG-0":                           {Defects: "BUG-0"},
	} {
		NewWithT(t).Expect(Start(t.Context(), options)).Error().To(MatchError(ContainSubstring(refusal)))
	}
	NewWithT(t).Expect(Simulated(t.Context(), Options{Kubeconfig: "k", Context: "c"})).Error().To(MatchError(ErrExisting))
}

func TestEachKindOfTargetHasItsOwnPatience(t *testing.T) {
	for _, row := range []struct {
		options         Options
		kind            testbed.Kind
		name            string
		timeout, settle time.Duration
	}{
		{Options{}, testbed.Reference, "reference", testbed.ReferenceTimeout, testbed.ReferenceSettle},
		{Options{Timeout: time.Second}, testbed.Reference, "reference", time.Second, testbed.ReferenceSettle},
		{Options{Target: processTarget(t)}, testbed.Process, "mine", testbed.ForeignTimeout, 5 * time.Second},
		{Options{Kubeconfig: "k", Context: "lab"}, testbed.Existing, "lab", testbed.ForeignTimeout, testbed.ForeignSettle},
	} {
		resolved, err := row.options.resolve()
		NewWithT(t).Expect(err).NotTo(HaveOccurred())
		NewWithT(t).Expect(resolved.Target).To(And(
			HaveField("Kind", row.kind), HaveField("Name", row.name), HaveField("Timeout", row.timeout), HaveField("Settle", row.settle),
		))
	}
}
