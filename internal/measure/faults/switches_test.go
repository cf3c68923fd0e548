//go:build thorough

package faults

import (
	"slices"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/odhsim/odhsim/internal/defects"
	"github.com/odhsim/odhsim/internal/launch"
	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/suite"
	"github.com/odhsim/odhsim/internal/testbed"
)

// concerned returns the scenarios of a defect, and those of the other defects in the same features.
func concerned(all []suite.Scenario, id defects.ID) []suite.Check {
	var files []string
	for _, scenario := range all {
		if slices.Contains(scenario.Traits.Defects, id) {
			files = append(files, scenario.File)
		}
	}
	return suite.ChecksOf(slices.DeleteFunc(slices.Clone(all), func(s suite.Scenario) bool {
		return len(s.Traits.Defects) == 0 || !slices.Contains(files, s.File)
	}))
}

func TestEachSwitchBreaksItsOwnScenariosAndNoOtherDefects(t *testing.T) {
	if testing.Short() {
		t.Skip("it needs a cluster")
	}
	all, err := suite.Load()
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	cluster, err := launch.Simulated(t.Context(), launch.Options{})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	defer func() { _ = cluster.Stop() }()

	for _, id := range cluster.Release.DefectsAmong(defects.OfKind(defects.Switched)) {
		t.Run(string(id), func(t *testing.T) {
			g := NewWithT(t)
			cluster.SetDefects(id)
			cases, err := suite.Runner{}.RunAll(t.Context(), []testbed.Cluster{cluster}, concerned(all, id))
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(cases).To(ContainElement(HaveField("Defects", ContainElement(string(id)))))
			for _, c := range cases {
				g.Expect(c.Wrong()).To(BeFalse(), "%s\n%s", c.Title(), c.Details())
				if c.Outcome != reports.Skipped && slices.Contains(c.Tags, suite.DefectTag+string(id)) {
					g.Expect(c.Outcome).To(Equal(reports.Known), c.Title())
					g.Expect(c.Hits).To(ContainElement(HaveField("Defect", string(id))), c.Title())
				}
			}
		})
	}
}
