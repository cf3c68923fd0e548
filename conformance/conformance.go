// Package conformance runs odhsim's suite from go test, on the reference or on a target of your own.
package conformance

import (
	"context"
	"strings"
	"testing"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"

	"github.com/odhsim/odhsim/internal/crdcheck"
	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/suite"
	"github.com/odhsim/odhsim/internal/testbed"
	"github.com/odhsim/odhsim/internal/workspace"
	"github.com/odhsim/odhsim/sim"
)

// Options configure a run. The zero value runs the whole built-in suite on the reference.
type Options struct {
	// Cluster chooses the target, among other things.
	Cluster sim.Options
	// Features are files and folders; the default is the built-in suite.
	Features []string
	// Tags is a filter, such as "@admission and not @provisional"; the default is none.
	Tags string
}

// Run runs each scenario as a Ginkgo spec that has its name, and its tags as labels. A failure that an expected defect
// explains is a skip. Ginkgo allows one call per test binary; specs that the package declares itself run as well.
func Run(t *testing.T, options Options) {
	t.Helper()
	chosen, err := suite.Load(options.Features...)
	if err == nil {
		chosen, err = suite.Filter(chosen, options.Tags)
	}
	if err != nil {
		t.Fatal(err)
	}
	ginkgo.Describe("odhsim:", ginkgo.Ordered, ginkgo.ContinueOnFailure, func() { declare(options, chosen) })
	gomega.RegisterFailHandler(ginkgo.Fail)
	ginkgo.RunSpecs(t, "odhsim conformance")
}

func declare(options Options, chosen []suite.Scenario) {
	var cluster *testbed.Cluster
	var cases []reports.Case
	var runner suite.Runner
	if options.Cluster.Target != "" {
		runner.Flags = workspace.Quote("--target", options.Cluster.Target)
	}
	ginkgo.BeforeAll(func(ctx context.Context) {
		started, err := sim.Start(ctx, options.Cluster)
		gomega.Expect(err).NotTo(gomega.HaveOccurred())
		cluster = testbed.Unwrap(started)
		ginkgo.DeferCleanup(cluster.Stop)
	})
	ginkgo.It(crdcheck.Suite, ginkgo.Label(labels(crdcheck.Tag)...), func(ctx context.Context) {
		compared, err := crdcheck.Cases(ctx, cluster)
		gomega.Expect(err).NotTo(gomega.HaveOccurred())
		expectNothingWrong(compared...)
	})
	for _, scenario := range chosen {
		ginkgo.It(scenario.ID(), ginkgo.Label(labels(scenario.Tags...)...), func(ctx context.Context) {
			c, err := runner.Run(ctx, cluster, scenario)
			if cases = append(cases, c); err != nil {
				ginkgo.AbortSuite(err.Error())
			}
			expectNothingWrong(c)
			switch c.Outcome {
			case reports.Known:
				ginkgo.Skip("known defect " + strings.Join(c.Defects, ", "))
			case reports.Skipped:
				ginkgo.Skip(c.Message)
			}
		})
	}
	ginkgo.It("Some scenario was tested", func() {
		// Ginkgo's own filters may have left out every scenario, which is then the user's choice.
		if len(cases) > 0 {
			gomega.Expect((&reports.Result{Cases: cases}).Untested()).To(gomega.BeEmpty())
		}
	})
	ginkgo.It("Every expected defect still shows", func() {
		expectNothingWrong(suite.VanishedDefects(cases, suite.Describe(cluster).Defects)...)
	})
}

// labels replaces what Ginkgo's filters would take for an operator.
func labels(tags ...string) []string {
	clean := strings.NewReplacer("@", "", "&", "-", "|", "-", "!", "-", ",", "-", "(", "-", ")", "-", "/", "-")
	all := make([]string, len(tags))
	for i, tag := range tags {
		all[i] = clean.Replace(tag)
	}
	return all
}

func expectNothingWrong(cases ...reports.Case) {
	ginkgo.GinkgoHelper()
	for _, c := range cases {
		gomega.Expect(c.Wrong()).To(gomega.BeFalse(), "%s\n%s", c.ID(), c.Details())
	}
}
