package conformance_test

import (
	"context"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/odhsim/odhsim/reports"
	"github.com/odhsim/odhsim/scenarios"
	"github.com/odhsim/odhsim/sim"
	"github.com/odhsim/odhsim/sim/defects"
)

func startCluster(ctx context.Context, options sim.Options) *sim.Cluster {
	GinkgoHelper()
	cluster, err := sim.Start(ctx, options)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(cluster.Stop)
	return cluster
}

// concerned returns every scenario of the features in which one has the tag.
func concerned(tag string) []scenarios.Scenario {
	GinkgoHelper()
	all, err := scenarios.Load()
	Expect(err).NotTo(HaveOccurred())
	tagged, err := scenarios.Filter(all, tag)
	Expect(err).NotTo(HaveOccurred())
	return slices.DeleteFunc(all, func(s scenarios.Scenario) bool {
		return !slices.ContainsFunc(tagged, func(t scenarios.Scenario) bool { return t.File == s.File })
	})
}

var _ = Describe("With one switch on", Ordered, ContinueOnFailure, Label("switches"), func() {
	var cluster *sim.Cluster
	BeforeAll(func(ctx context.Context) { cluster = startCluster(ctx, sim.Options{}) })

	for _, id := range defects.OfKind(defects.Switched) {
		It("exactly the scenarios of "+string(id)+" fail, and the reference says why", func(ctx context.Context) {
			cluster.SetDefects(id)
			tag := scenarios.DefectTag + string(id)
			cases, err := scenarios.Runner{}.RunAll(ctx, []*sim.Cluster{cluster}, concerned(tag))
			Expect(err).NotTo(HaveOccurred())
			for _, c := range cases {
				want := reports.Passed
				if slices.Contains(c.Tags, tag) {
					want = reports.Known
					Expect(c.Hits).To(ContainElement(HaveField("Defect", string(id))), c.ID())
				} else if slices.ContainsFunc(defects.OfKind(defects.Schema), func(schema defects.ID) bool {
					return slices.Contains(c.Tags, scenarios.DefectTag+string(schema))
				}) {
					want = reports.Known
				}
				Expect(c.Outcome).To(Equal(want), "%s\n%s", c.ID(), c.Details())
			}
		})
	}
})
