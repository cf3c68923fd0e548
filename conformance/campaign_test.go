package conformance_test

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/odhsim/odhsim/internal/fuzz"
	"github.com/odhsim/odhsim/internal/launch"
	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/testbed/simulated"
)

func startCluster(ctx context.Context, options launch.Options) *simulated.Cluster {
	GinkgoHelper()
	cluster, err := launch.Simulated(ctx, options)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(cluster.Stop)
	return cluster
}

var _ = Describe("Mutation:", Label("fuzz"), func() {
	It("a short campaign rediscovers known defects, and raises no other alarm", func(ctx context.Context) {
		campaign, findings, err := fuzz.Run(ctx, startCluster(ctx, launch.Options{}), fuzz.Options{Seed: 1, Rounds: 2})
		Expect(err).NotTo(HaveOccurred())
		Expect(campaign.Unreached).To(BeEmpty())
		var found []string
		for _, finding := range findings {
			Expect(finding.Outcome).To(Equal(reports.Known), "%s\n%s", finding.Name, finding.Message)
			found = append(found, finding.Defects...)
		}
		Expect(found).To(ContainElements("BUG-1", "BUG-3", "BUG-5", "BUG-12", "BUG-24"))
	})
})
