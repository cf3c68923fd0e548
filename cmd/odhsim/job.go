package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/odhsim/odhsim/reports"
	"github.com/odhsim/odhsim/scenarios"
	"github.com/odhsim/odhsim/sim"
	"github.com/odhsim/odhsim/sim/target"
)

const (
	defaultOut = "odhsim-report"
	logFile    = "target.log"
)

// A job is one command's work on clusters, and the reports that it leaves.
type job struct {
	cmd      *cobra.Command
	flags    *clusterFlags
	dir      string
	result   *reports.Result
	clusters []*sim.Cluster
	log      *boundedLog
	shard    shardFlag
	// finish completes the result of work that has ended without an error; it may be nil.
	finish func() error
	save   func(dir string, result *reports.Result) error
	saved  bool
}

func (j *job) tell(news string) { fmt.Fprintln(j.cmd.ErrOrStderr(), reports.FirstLine(news)) }

func newJob(cmd *cobra.Command) *job {
	j := &job{cmd: cmd, flags: addClusterFlags(cmd, true), save: saveReports}
	cmd.Flags().StringVar(&j.dir, "out", defaultOut, "`folder` for the reports")
	return j
}

func (j *job) addAllowWrites() {
	j.flags.set.BoolVar(&j.flags.options.AllowWrites, "allow-writes", false, "let scenarios write to an existing cluster that has no platform")
	j.cmd.Flags().AddFlagSet(j.flags.set)
}

// run starts count clusters, does the work, and reports however far that came.
func (j *job) run(count int, work func() error) error {
	j.result = &reports.Result{Version: reports.FormatVersion, Command: j.cmd.Name(), Odhsim: ownVersion(), Started: time.Now(), Cases: []reports.Case{}}
	if err := j.start(count); err != nil {
		return errors.Join(err, j.stop())
	}
	j.result.Subject = scenarios.Describe(j.clusters[0])
	j.result.Shard = j.shard.Shard
	failure := errors.Join(work(), j.stop())
	if failure == nil && j.finish != nil {
		failure = j.finish()
	}
	if j.result.Seconds = time.Since(j.result.Started).Seconds(); failure != nil {
		j.result.Incomplete = failure.Error()
	}
	unsaved := j.save(j.dir, j.result)
	j.saved = unsaved == nil
	return errors.Join(failure, unsaved)
}

func saveReports(dir string, result *reports.Result) error {
	return reports.Save(dir, result.Files()...)
}

func (j *job) start(count int) error {
	// Finding out now that the folder cannot be written saves a whole run.
	if err := os.MkdirAll(j.dir, 0o755); err != nil {
		return err
	}
	j.log = &boundedLog{path: filepath.Join(j.dir, logFile)}
	if o := j.flags.options; o.Target == "" && o.Context == "" {
		return j.addClusters(count)
	}
	// There is one existing cluster, and one set of ports for programs that have no network of their own.
	if err := j.addClusters(1); err != nil || !j.clusters[0].Simulated() ||
		slices.ContainsFunc(j.clusters[0].Processes(), func(p *target.Process) bool { return !p.Sandboxed() }) {
		return err
	}
	return j.addClusters(count - 1)
}

func (j *job) addClusters(count int) error {
	added := make([]*sim.Cluster, count)
	var starting errgroup.Group
	for i := range added {
		starting.Go(func() (err error) {
			added[i], err = j.startCluster(j.cmd.Context())
			return err
		})
	}
	err := starting.Wait()
	j.clusters = append(j.clusters, slices.DeleteFunc(added, func(cluster *sim.Cluster) bool { return cluster == nil })...)
	return err
}

func (j *job) startCluster(ctx context.Context) (*sim.Cluster, error) {
	options, err := j.flags.resolve(j.cmd, j.log)
	if err != nil {
		return nil, err
	}
	return sim.Start(ctx, options)
}

func (j *job) stop() (err error) {
	for _, cluster := range j.clusters {
		err = errors.Join(err, cluster.Stop())
	}
	if j.log != nil {
		j.log.close()
	}
	return err
}

// conclude prints the result, and returns the error that gives the exit status.
func (j *job) conclude(err error) error {
	if j.result == nil || j.result.Subject.Name == "" {
		return err
	}
	_ = j.result.WriteText(j.cmd.OutOrStdout())
	if j.saved {
		j.tell("Reports are in " + j.dir)
	}
	if err != nil {
		return err
	}
	return verdict(j.result)
}

func verdict(result *reports.Result) error {
	if n := result.Count(reports.Errored); n > 0 {
		return fmt.Errorf("%d cases could not be run", n)
	} else if result.Failing() {
		return errFindings
	}
	return nil
}
