// Package faults measures the suite itself: it breaks the reference from outside, and sees whether that is noticed.
package faults

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/odhsim/odhsim/internal/bench"
	"github.com/odhsim/odhsim/internal/crdcheck"
	"github.com/odhsim/odhsim/internal/launch"
	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/suite"
	"github.com/odhsim/odhsim/internal/testbed/simulated"
)

// A Fault is one way to break the reference.
type Fault struct {
	Name string
	// First is the part of the suite that is tried first. It only saves time: all the rest follows.
	First  string
	Faults simulated.Faults
}

const benchmarks = "bench"

// The faults that only a benchmark shows.
var (
	SlowReconcile = Fault{"50 ms more in each reconcile", benchmarks, on(writes+`/status`, delay(50*time.Millisecond))}
	DoubledWrites = Fault{"every write is sent twice", benchmarks, on(writes, twice)}
)

// All lists the faults.
var All = []Fault{
	{
		"Deployments have no owner", "platform/components",
		on(writes+`/deployments/`, rewrite(`"ownerReferences":\[.*?\],?`, `"finalizers":[],`)),
	},
	{"components have no owner", "platform/status", on(writes+`/rays/default-ray\?`, rewrite(`,"ownerReferences":\[.*?\]`, ``))},
	{"Deployments are never created", "platform/components", on(writes+`/deployments/`, swallow)},
	{"Deployments have no replicas", "platform/components", on(writes+`/deployments/`, rewrite(`"replicas":\d+`, `"replicas":0`))},
	{
		"Deployments lose their part-of label", "platform/components",
		on(writes+`/deployments/`, rewrite(`platform.opendatahub.io/part-of`, `example.test/part-of`)),
	},
	{"Deployments are not watched", "resilience", on(`^GET .*/deployments\?`, seeNothing)},
	{"drift is not forced back", "resilience", on(writes+`/deployments/`, unforced)},
	{"a removed component is not deleted", "platform/components", on(`^DELETE .*components.platform`, swallow)},
	{"a component's status is never written", "platform/components", on(writes+`components.platform.*/status`, swallow)},
	{
		"a component always says it is ready", "resilience/pods",
		on(writes+`components.platform.*/status`, rewrite(`"status":"False"`, `"status":"True"`)),
	},
	{
		"the cluster always says it is ready", "platform/status",
		on(writes+`/datascienceclusters/.*/status`, rewrite(`"status":"False"`, `"status":"True"`)),
	},
	{
		"conditions are for a stale generation", "platform/components",
		on(writes+`/datascienceclusters/.*/status`, rewrite(`"observedGeneration":\d+`, `"observedGeneration":1`)),
	},
	{
		"a removed component has the wrong reason", "platform/components",
		on(writes+`/datascienceclusters/.*/status`, rewrite(`"reason":"Removed"`, `"reason":"Error"`)),
	},
	{"the release is wrong", "platform/start-up", on(writes+`/status`, rewrite(`"version":"3[^"]*"`, `"version":"0.0.0"`))},
	{"a hot loop", "platform/status", on(writes+`/datascienceclusters/.*/status`, forever())},
	{
		"the initialization never says Ready", "platform/initialization",
		on(writes+`/dscinitializations/.*/status`, rewrite(`"phase":"Ready"`, `"phase":"Progressing"`)),
	},
	{"no network policy is created", "platform/initialization", on(writes+`/networkpolicies`, swallow)},
	{"no default profile is created", "platform/services", on(writes+`/hardwareprofiles`, swallow)},
	{"Auth cannot be written", "platform/services", on(writes+`/auths`, fail)},
	{"the CA bundle is not written", "platform/ca-bundle", on(writes+`/configmaps/odh-trusted`, swallow)},
	{"the CA bundle is not taken away", "platform/ca-bundle", on(`^DELETE .*/configmaps/`, swallow)},
	{"Monitoring is never created", "platform/monitoring", on(writes+`/monitorings`, swallow)},
	{"no local queue is created", "platform/kueue", on(writes+`/localqueues`, swallow)},
	{"no events are recorded", "platform/status", on(writes+`/events`, swallow)},
	{"profiles cannot be read", "hardware/resources", on(`^GET .*/hardwareprofiles/`, fail)},
	{
		"preflight verifies everything", "preflight/images",
		on(writes+`/preflightvalidations/`, rewrite(`"verificationStatus":"False"`, `"verificationStatus":"True"`)),
	},
	{"preflight sees no Module", "preflight/entries", on(`^GET .*/modules\?`, seeNothing)},
	{"no build pod is created", "preflight/builds", on(`^POST .*/pods`, swallow)},
	{"an Operator's refs are not written", "olm", on(writes+`/operators/.*/status`, swallow)},
	{"a lossy conversion", "conversion", inSchema("DSCInitialization", "v2", "spec", without("trustedCABundle"))},
	{"a deleted immutability rule", "admission/immutable", inSchema("DSCInitialization", "", "applicationsNamespace", noRules)},
	{"a deleted scheduling rule", "admission/profile", inSchema("HardwareProfile", "", "scheduling", noRules)},
	{"a wider enum", "admission", inSchema("DataScienceCluster", "v2", "managementState", noEnum)},
	{"a lost default", "admission/defaults", inSchema("DSCInitialization", "", "applicationsNamespace", noDefault)},
	SlowReconcile,
	DoubledWrites,
}

// patience is short, since most faults show as something that never happens.
const patience = 8 * time.Second

// Hunt returns the first check that fails on a reference with the fault, or "".
func (f Fault) Hunt(ctx context.Context, binary string) (check string, err error) {
	cluster, err := launch.Simulated(ctx, launch.Options{Binary: binary, Timeout: patience, Faults: f.Faults})
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, cluster.Stop()) }()
	all, err := suite.Load()
	if err != nil {
		return "", err
	}
	for _, try := range f.stages(cluster, all) {
		cases, err := try(ctx)
		failed := slices.IndexFunc(cases, func(c reports.Case) bool { return c.Outcome == reports.Failed })
		if failed >= 0 {
			return cases[failed].Title(), nil
		}
		if err != nil {
			return "", err
		}
	}
	return "", nil
}

// A stage is a part of the search for a fault.
type stage func(context.Context) ([]reports.Case, error)

// stages returns every check that could show the fault, the likeliest first.
func (f Fault) stages(cluster *simulated.Cluster, all []suite.Scenario) []stage {
	var likely, others []stage
	for _, scenario := range all {
		run := func(ctx context.Context) ([]reports.Case, error) {
			c, err := suite.Runner{}.Run(ctx, cluster, scenario)
			return []reports.Case{c}, err
		}
		if strings.HasPrefix(scenario.File, suite.BuiltIn+f.First) {
			likely = append(likely, run)
		} else {
			others = append(others, run)
		}
	}
	schemas := func(ctx context.Context) ([]reports.Case, error) { return crdcheck.Cases(ctx, cluster.Info) }
	gate := func(ctx context.Context) ([]reports.Case, error) { return Gate(ctx, cluster) }
	stages := slices.Concat(likely, others, []stage{schemas, gate})
	if f.First == benchmarks {
		slices.Reverse(stages)
	}
	return stages
}

// Gate compares a cluster with the sound reference on two loads, as odhsim bench does by default.
func Gate(ctx context.Context, cluster *simulated.Cluster) ([]reports.Case, error) {
	sound, err := cluster.ReferenceTwin(ctx)
	if err != nil {
		return nil, err
	}
	loads, _ := bench.Named("toggle", "drift")
	_, cases, err := bench.Run(ctx, cluster, bench.Options{
		Loads:   loads,
		Rounds:  bench.DefaultRounds,
		Against: sound,
		Gate:    bench.Regression(bench.DefaultThreshold),
	})
	return cases, err
}
