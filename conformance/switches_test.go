//go:build thorough

package conformance_test

import (
	"context"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/odhsim/odhsim/internal/defects"
	"github.com/odhsim/odhsim/internal/launch"
	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/suite"
	"github.com/odhsim/odhsim/internal/testbed"
	"github.com/odhsim/odhsim/internal/testbed/simulated"
)

// concerned returns every scenario of the features in which one has the tag.
func concerned(tag string) []suite.Check {
	GinkgoHelper()
	all, err := suite.Load()
	Expect(err).NotTo(HaveOccurred())
	var files []string
	for _, scenario := range all {
		if slices.Contains(scenario.Tags, tag) {
			files = append(files, scenario.File)
		}
	}
	return suite.ChecksOf(slices.DeleteFunc(all, func(s suite.Scenario) bool { return !slices.Contains(files, s.File) }))
}

var _ = Describe("With one switch on", Ordered, ContinueOnFailure, Label("switches"), func() {
	var cluster *simulated.Cluster
	BeforeAll(func(ctx context.Context) { cluster = startCluster(ctx, launch.Options{}) })

	for _, id := range defects.OfKind(defects.Switched) {
		It("exactly the scenarios of "+string(id)+" fail, and the reference says why", func(ctx context.Context) {
			cluster.SetDefects(id)
			tag := suite.DefectTag + string(id)
			cases, err := suite.Runner{}.RunAll(ctx, []testbed.Cluster{cluster}, concerned(tag))
			Expect(err).NotTo(HaveOccurred())
			for _, c := range cases {
				want := reports.Passed
				if slices.Contains(c.Tags, tag) {
					want = reports.Known
					Expect(c.Hits).To(ContainElement(HaveField("Defect", string(id))), c.Title())
				} else if slices.ContainsFunc(defects.OfKind(defects.Schema), func(schema defects.ID) bool {
					return slices.Contains(c.Tags, suite.DefectTag+string(schema))
				}) {
					want = reports.Known
				}
				Expect(c.Outcome).To(Equal(want), "%s\n%s", c.Title(), c.Details())
			}
		})
	}
})
