package steps

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/await"
	"github.com/odhsim/odhsim/internal/defects"
)

func TestAFailureIsToldFieldByField(t *testing.T) {
	g := NewWithT(t)
	obj := api.Singleton(api.DataScienceCluster, fields{"a": "kept", "b": "changed"})
	failure := hasFields(fields{"spec": fields{"a": "kept", "b": "wanted", "c": fields{"d": int64(1)}}})(obj)
	g.Expect(seenIn(fmt.Errorf("wrapped: %w", failure), "K")).To(Equal([]defects.Fact{
		{Kind: "K", Field: "spec.b", Value: "changed"},
		{Kind: "K", Field: "spec.c", Value: "null"},
	}))
	g.Expect(seenIn(await.Exists(nil), "K")).To(Equal([]defects.Fact{{Kind: "K", Value: defects.Absent}}))
	g.Expect(seenIn(errAdmitted, "K")).To(Equal([]defects.Fact{{Kind: "K", Value: defects.Admitted}}))
}

func TestANameThatCannotExistIsAMistake(t *testing.T) {
	g := NewWithT(t)
	problemWith := func(step string) error {
		_, err := Match(step, nil)
		return err
	}
	g.Expect(problemWith(`the Pod "a" in "${applications}" is absent`)).To(MatchError(ContainSubstring("written $(applications)")))
	g.Expect(problemWith(`the Pod "a" in "Team A" is absent`)).To(MatchError(`no namespace can be named "Team A"`))
	g.Expect(problemWith(`the Pod "a" in "$(applications)" is absent`)).To(Succeed())

	role := api.Kind("rbac.authorization.k8s.io/v1", "ClusterRole")
	g.Expect(checkPossibleName(await.Query{Kind: api.Pod, Name: "My Pod"})).To(BeAssignableToTypeOf(Mistake("")))
	g.Expect(checkPossibleName(await.Query{Kind: role, Name: "${role}"})).To(HaveOccurred())
	g.Expect(checkPossibleName(await.Query{Kind: role, Name: "system:basic-user"})).To(Succeed())
	g.Expect(checkPossibleName(await.Query{Kind: api.Pod})).To(Succeed())
}

func TestAVariableInTheWrongBracketsIsAMistake(t *testing.T) {
	for value, mistaken := range map[string]bool{"${first}": true, "$(first)": false, "${KERNEL}": false, "echo ${first}": false} {
		call, err := Match(`field "metadata.uid" of the Ray differs from `+value, nil)
		if err != nil {
			t.Fatal(err)
		}
		if err := (args{call, map[string]string{"first": "1"}}).checkVariables(); (err != nil) != mistaken {
			t.Errorf("%s: got %v", value, err)
		}
	}
}

func TestAnUnknownFateIsAMistake(t *testing.T) {
	for fate, known := range map[any]bool{"crash": true, nil: true, "crashes": false, "": false} {
		template := fields{"spec": fields{"template": fields{"metadata": fields{"annotations": fields{"odhsim.io/fate": fate}}}}}
		if err := checkFates(leaves(nil, template)); known != (err == nil) || !known && !strings.Contains(err.Error(), "fail-to-pull") {
			t.Errorf("%v: got %v", fate, err)
		}
	}
}

func TestQuotedTextReadsBack(t *testing.T) {
	for _, text := range []string{"config/crd", `a "b" \c`, "$(name)", "é\tü\n"} {
		if got := (args{}).unquote(Quote(text)); got != text {
			t.Errorf("%q came back as %q", text, got)
		}
	}
}
