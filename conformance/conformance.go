// Package conformance runs odhsim's suite from go test, on the reference or on a target of your own.
package conformance

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"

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
	checks, err := suite.Select(options.Features, options.Tags)
	if err != nil {
		t.Fatal(err)
	}
	// The CRDs are compared whatever the filter says, and with features of your own too.
	if !checks[0].ComparesCRDs {
		checks = slices.Insert(checks, 0, suite.CRDCheck)
	}
	ginkgo.Describe("odhsim:", ginkgo.Ordered, ginkgo.ContinueOnFailure, func() { declare(options, checks) })
	gomega.RegisterFailHandler(ginkgo.Fail)
	ginkgo.RunSpecs(t, "odhsim conformance")
}

// declare makes a spec of each check. They go through the same runner, and the same conclusion, as under odhsim run.
func declare(options Options, checks []suite.Check) {
	var cluster testbed.Cluster
	var result reports.Result
	var runner suite.Runner
	if options.Cluster.Target != "" {
		runner.Flags = workspace.Quote("--target", options.Cluster.Target)
	}
	ginkgo.BeforeAll(func(ctx context.Context) {
		started, err := sim.Start(ctx, options.Cluster)
		gomega.Expect(err).NotTo(gomega.HaveOccurred())
		ginkgo.DeferCleanup(started.Stop)
		cluster = testbed.Unwrap(started)
		result.Subject = suite.Describe(cluster.About())
	})
	for _, check := range checks {
		ginkgo.It(check.Title(), ginkgo.Label(labels(check.Tags...)...), func(ctx context.Context) {
			cases, err := runner.RunCheck(ctx, cluster, check)
			if err != nil {
				ginkgo.AbortSuite(err.Error())
			}
			if !check.ComparesCRDs {
				result.Cases = append(result.Cases, cases...)
			}
			expectNothingWrong(cases...)
			if !check.ComparesCRDs {
				skipUnlessPassed(cases[0])
			}
		})
	}
	ginkgo.It("Something was tested, and every expected defect still shows", func() {
		ran := len(result.Cases)
		// Ginkgo's own filters may have left out every scenario, which is then the user's choice.
		if ran > 0 {
			gomega.Expect(suite.Conclude(&result)).To(gomega.Succeed())
			expectNothingWrong(result.Cases[ran:]...)
		}
	})
}

func skipUnlessPassed(c reports.Case) {
	switch c.Outcome {
	case reports.Known:
		ginkgo.Skip("known defect " + strings.Join(c.Defects, ", "))
	case reports.Skipped:
		ginkgo.Skip(c.Message)
	}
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
		gomega.Expect(c.Wrong()).To(gomega.BeFalse(), "%s\n%s", c.Title(), c.Details())
	}
}
