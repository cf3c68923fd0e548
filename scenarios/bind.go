// Package scenarios lets a godog suite use odhsim's steps.
package scenarios

import (
	"github.com/cucumber/godog"

	"github.com/odhsim/odhsim/internal/suite"
	"github.com/odhsim/odhsim/internal/testbed"
	"github.com/odhsim/odhsim/sim"
)

// Bind teaches godog the vocabulary. Each scenario is undone when it ends; one that fails for an expected defect, or
// that the cluster cannot run, is skipped. The cluster takes one scenario at a time.
func Bind(sc *godog.ScenarioContext, cluster *sim.Cluster) { suite.Bind(sc, testbed.Unwrap(cluster)) }
