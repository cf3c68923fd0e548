package check

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/odhsim/odhsim/internal/reports"
)

func TestWithNothingToJudgeTheErrorSaysWhatIsThere(t *testing.T) {
	input := inputOf("{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}")
	input.PassedOver = []reports.Omission{{Path: "repo/.hidden", Reason: "hidden"}}
	err := RequireWork([]Input{input})
	NewWithT(t).Expect(err).To(MatchError(And(ContainSubstring("only 1 ConfigMap"), ContainSubstring("repo/.hidden"))))
}
