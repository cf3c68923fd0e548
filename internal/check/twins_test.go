package check

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/odhsim/odhsim/internal/reports"
)

const twinPlatform = "apiVersion: datasciencecluster.opendatahub.io/v2\nkind: DataScienceCluster\nmetadata: {name: a}\n" +
	"spec:\n  components:\n    ray: {managementState: Managed}\n---\n"

func TestOnlyWhatThePlatformReadsTellsTwinsApart(t *testing.T) {
	withMetadata := func(more string) string { return strings.Replace(twinPlatform, "name: a", "name: a, "+more, 1) }
	secretIn := func(namespace string) string {
		return twinPlatform + "{apiVersion: v1, kind: Secret, metadata: {name: a, namespace: " + namespace + "}}"
	}
	for manifests, isTwin := range map[string]bool{
		withMetadata("namespace: team, labels: {stage: prod}"): true,
		withMetadata("labels: {stage: 'not valid'}"):           false,
		withMetadata("labels: {stage: 1}"):                     false,
		secretIn("team"):                                       true,
		secretIn("redhat-ods-applications"):                    false,
		twinPlatform + subscriptionTo("job-set", "channel: a"): false,
		strings.Replace(twinPlatform, "Managed", "Removed", 1): false,
	} {
		NewWithT(t).Expect(PlatformKey(inputOf(manifests)) == PlatformKey(inputOf(twinPlatform))).To(Equal(isTwin), manifests)
	}
}

func TestATwinGetsTheVerdictAtItsOwnLines(t *testing.T) {
	g := NewWithT(t)
	remark := reports.Remark{Level: reports.Error, Field: "spec.components.ray", File: "first.yaml", Line: 6}
	first := Report{Cases: []reports.Case{{Name: "DataScienceCluster a", Remarks: []reports.Remark{remark}}, {Name: "Notebook lab"}}}
	input := inputOf("# One more line.\n" + twinPlatform)
	input.Name = "second"
	var second Report
	second.AdoptPlatform(input, first)
	g.Expect(second.Cases).To(HaveExactElements(HaveField("Suite", "second")))
	g.Expect(second.Cases[0].Remarks[0].Place()).To(Equal("stdin:7"))
	g.Expect(first.Cases[0].Remarks[0]).To(Equal(remark))
	g.Expect(NeedsCluster(WithPlatformGiven(input))).To(BeFalse())
}
