package fuzz

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/odhsim/odhsim/internal/invariants"
	"github.com/odhsim/odhsim/internal/testbed/simulated"
)

// confirm checks each finding's writes once more, on a cluster that no mutation has touched.
func (c *campaign) confirm(ctx context.Context) error {
	if len(c.findings) == 0 {
		return nil
	}
	if c.Fresh == nil {
		return c.confirmOn(ctx, c.cluster)
	}
	c.Progress(fmt.Sprintf("confirming %d findings on a clean cluster", len(c.findings)))
	cluster, err := c.Fresh(ctx)
	if err != nil {
		return fmt.Errorf("starting a cluster to confirm the findings on: %w", err)
	}
	err = c.confirmOn(ctx, cluster)
	return errors.Join(err, cluster.Stop())
}

func (c *campaign) confirmOn(ctx context.Context, cluster *simulated.Cluster) error {
	ctx, cancel := cluster.Bind(ctx)
	defer cancel()
	for _, f := range c.findings {
		shows, err := f.showsOn(ctx, cluster)
		if err != nil {
			return fmt.Errorf("confirming that %s: %w", f.title(), err)
		}
		f.whyUnconfirmed = "it did not show again on a clean cluster"
		if shows {
			f.whyUnconfirmed = ""
		}
	}
	return nil
}

// showsOn asks what the finding's reproducer asks: whether the writes break the invariant, at the field if there is one.
func (f *finding) showsOn(ctx context.Context, cluster *simulated.Cluster) (bool, error) {
	crd := f.kind().CRD
	if strings.HasSuffix(crd.Name, invariants.TwinSuffix) {
		if _, err := invariants.InstallTwins(ctx, cluster, crd); err != nil {
			return false, fmt.Errorf("serving the twin of its CRD: %w", err)
		}
	}
	// A check that fails on a running cluster leaves only this finding unconfirmed.
	outcome, err := f.invariant.Check(ctx, cluster, f.kind(), f.sequence)
	if ended := context.Cause(ctx); ended != nil {
		return false, ended
	}
	if err != nil {
		if ended := cluster.CauseOfFailure(err); ended != nil {
			return false, ended
		}
	}
	atField := func(violation invariants.Violation) bool { return f.Field == "" || violation.Field == f.Field }
	return slices.ContainsFunc(outcome.Violations, atField), nil
}
