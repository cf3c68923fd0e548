package conformance_test

import (
	"context"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/odhsim/odhsim/internal/defects"
	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/suite"
	"github.com/odhsim/odhsim/internal/testbed"
)

func startCluster(ctx context.Context, options testbed.Options) *testbed.Cluster {
	GinkgoHelper()
	cluster, err := testbed.Start(ctx, options)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(cluster.Stop)
	return cluster
}

// concerned returns every scenario of the features in which one has the tag.
func concerned(tag string) []suite.Scenario {
	GinkgoHelper()
	all, err := suite.Load()
	Expect(err).NotTo(HaveOccurred())
	tagged, err := suite.Filter(all, tag)
	Expect(err).NotTo(HaveOccurred())
	return slices.DeleteFunc(all, func(s suite.Scenario) bool {
		return !slices.ContainsFunc(tagged, func(t suite.Scenario) bool { return t.File == s.File })
	})
}

var _ = Describe("With one switch on", Ordered, ContinueOnFailure, Label("switches"), func() {
	var cluster *testbed.Cluster
	BeforeAll(func(ctx context.Context) { cluster = startCluster(ctx, testbed.Options{}) })

	for _, id := range defects.OfKind(defects.Switched) {
		It("exactly the scenarios of "+string(id)+" fail, and the reference says why", func(ctx context.Context) {
			cluster.SetDefects(id)
			tag := suite.DefectTag + string(id)
			cases, err := suite.Runner{}.RunAll(ctx, []*testbed.Cluster{cluster}, concerned(tag))
			Expect(err).NotTo(HaveOccurred())
			for _, c := range cases {
				want := reports.Passed
				if slices.Contains(c.Tags, tag) {
					want = reports.Known
					Expect(c.Hits).To(ContainElement(HaveField("Defect", string(id))), c.ID())
				} else if slices.ContainsFunc(defects.OfKind(defects.Schema), func(schema defects.ID) bool {
					return slices.Contains(c.Tags, suite.DefectTag+string(schema))
				}) {
					want = reports.Known
				}
				Expect(c.Outcome).To(Equal(want), "%s\n%s", c.ID(), c.Details())
			}
		})
	}
})
