package job

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/odhsim/odhsim/internal/release"

	"golang.org/x/sync/errgroup"

	"github.com/odhsim/odhsim/internal/launch"
	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/suite"
	"github.com/odhsim/odhsim/internal/testbed"
	"github.com/odhsim/odhsim/internal/testbed/simulated"
)

// options returns the settings, with the target's log and the warnings going where this job's do.
func (j *Job) options() launch.Options {
	options := j.Settings.Options
	options.Log = j.log
	options.Warn = j.warn
	return options
}

func (j *Job) warn(message string) { fmt.Fprintln(j.Stderr, "warning:", message) }

// adopt has a cluster stop when the job ends. The first one is what the result is about.
func (j *Job) adopt(cluster testbed.Cluster) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if len(j.clusters) == 0 {
		j.result.Subject = suite.Describe(cluster.About())
	}
	j.clusters = append(j.clusters, cluster)
}

func (j *Job) start(ctx context.Context, options launch.Options) (testbed.Cluster, error) {
	cluster, err := launch.Start(ctx, options)
	if err != nil {
		return nil, err
	}
	j.adopt(cluster)
	return cluster, nil
}

// startComplete is startSimulated for work that needs controllers, of the reference if not of the target.
func (j *Job) startComplete(ctx context.Context, options launch.Options) (*simulated.Cluster, error) {
	cluster, err := j.startSimulated(ctx, options)
	if err == nil && !cluster.Release.Has(release.Reconciliation) {
		return nil, fmt.Errorf("%s needs controllers, and only the schemas, defaults and admission of release %s are modelled",
			j.Command, cluster.Release.Name)
	}
	return cluster, err
}

func (j *Job) startSimulated(ctx context.Context, options launch.Options) (*simulated.Cluster, error) {
	cluster, err := launch.Simulated(ctx, options)
	if err != nil {
		return nil, err
	}
	j.adopt(cluster)
	return cluster, nil
}

// startSeveral returns up to count clusters of the job's settings. It is fewer where only one can be had.
func (j *Job) startSeveral(ctx context.Context, count int) ([]testbed.Cluster, error) {
	if j.Settings.Target != "" || j.Settings.Context != "" || j.Settings.Cluster != "" {
		_, err := j.start(ctx, j.options())
		if err != nil {
			return nil, err
		}
	}
	return j.startUpTo(ctx, count)
}

// startUpTo adds to the clusters that the job has, unless the first shows that there can be no second.
func (j *Job) startUpTo(ctx context.Context, count int) ([]testbed.Cluster, error) {
	if len(j.clusters) > 0 && isAlone(j.clusters[0]) {
		return slices.Clone(j.clusters), nil
	}
	var starting errgroup.Group
	for range count - len(j.clusters) {
		starting.Go(func() error {
			_, err := j.start(ctx, j.options())
			return err
		})
	}
	err := starting.Wait()
	return slices.Clone(j.clusters), err
}

// isAlone is true of an existing cluster, and of programs that have no network of their own, and so one set of ports.
func isAlone(cluster testbed.Cluster) bool {
	simulation, isSimulated := cluster.(*simulated.Cluster)
	return !isSimulated || simulation.Operators.OnHostNetwork
}

// noteStandIns adds those of every cluster to the result, and those of the cases that a rerun has kept.
func (j *Job) noteStandIns() {
	for _, cluster := range j.clusters {
		j.result.StandIns = reports.Union(j.result.StandIns, cluster.About().StandIns.Names())
	}
	for _, c := range j.result.Cases {
		if c.Kept {
			j.result.StandIns = reports.Union(j.result.StandIns, c.StandIns)
		}
	}
}

func (j *Job) stopClusters() error {
	var err error
	for _, cluster := range j.clusters {
		err = errors.Join(err, cluster.Stop())
	}
	return err
}
