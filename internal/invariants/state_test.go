package invariants

import (
	"maps"
	"slices"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/odhsim/odhsim/internal/release"
)

func TestWhatAStandInDecidesIsNotCompared(t *testing.T) {
	g := NewWithT(t)
	r, err := release.Named("3.5")
	g.Expect(err).NotTo(HaveOccurred())
	ofTheTarget := []string{"stored spec", "Ray spec", "Ray condition Ready", "operands of ray", "DataScienceCluster condition RayReady"}
	ofModules := []string{
		"AIGateway condition BatchGatewayReady", "Kserve phase", "operands of kserve",
		"DataScienceCluster condition KserveReady", "DataScienceCluster condition Ready", "DataScienceCluster phase",
	}
	all := state{}
	for _, fact := range slices.Concat(ofTheTarget, ofModules) {
		all[fact] = "any"
	}
	g.Expect(slices.Collect(maps.Keys(all.withoutModules(r.Components)))).To(ConsistOf(ofTheTarget))
	g.Expect(r.Components).To(ContainElement(Satisfy(answeredByOneOf([]string{"module kserve"}))))
	g.Expect(r.Components).NotTo(ContainElement(Satisfy(answeredByOneOf([]string{"webhook kserve"}))))
}
