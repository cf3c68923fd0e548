package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/suite"
	"github.com/odhsim/odhsim/internal/target"
	"github.com/odhsim/odhsim/internal/testbed"
)

const defaultOut = "odhsim-report"

// A job is one command's work on clusters, and the reports that it leaves.
type job struct {
	cmd      *cobra.Command
	flags    *clusterFlags
	dir      string
	result   *reports.Result
	clusters []*testbed.Cluster
	log      *boundedLog
	shard    shardFlag
	// earlier is the result that a rerun starts from, which must outlive a rerun that fails to start.
	earlier *reports.Result
	// finish completes the result of work that has ended without an error; it may be nil.
	finish func() error
	signer *signer
	saved  bool
}

func (j *job) tell(news string) { fmt.Fprintln(j.cmd.ErrOrStderr(), reports.FirstLine(news)) }

func newJob(cmd *cobra.Command) *job {
	j := &job{cmd: cmd, flags: addClusterFlags(cmd, true), signer: &signer{}}
	cmd.Flags().StringVar(&j.dir, "out", defaultOut, "`folder` for the reports; a file in it that odhsim did not write is never replaced")
	cmd.PreRunE = func(*cobra.Command, []string) error { return j.withdrawEarlierVerdict() }
	return j
}

func (j *job) newResult() *reports.Result {
	return &reports.Result{
		Version:  reports.FormatVersion,
		Command:  j.cmd.Name(),
		Odhsim:   ownVersion(),
		Started:  time.Now(),
		Settings: j.flags.given(),
		Cases:    []reports.Case{},
	}
}

// unfinished is what the folder says until the job has a result of its own, and for good if it is killed.
func (j *job) unfinished() *reports.Result {
	result := j.newResult()
	result.Subject.Name = "no target"
	result.Incomplete = "odhsim is still running, or stopped before it had a result: its output says why"
	if j.earlier != nil {
		result.Subject = j.earlier.Subject
		result.Shard = j.earlier.Shard
		result.Cases = j.earlier.Cases
	}
	return result
}

// withdrawEarlierVerdict comes before any input is read, so that not even bad input leaves an earlier "Passed" in place.
func (j *job) withdrawEarlierVerdict() error {
	folder := reports.Folder(j.dir)
	if !folder.HasReports() {
		return folder.Check(j.cmd.Name())
	}
	return folder.Begin(j.unfinished())
}

func (j *job) addAllowWrites() {
	j.flags.set.BoolVar(&j.flags.options.AllowWrites, "allow-writes", false, "let scenarios write to an existing cluster that has no platform")
	j.cmd.Flags().AddFlagSet(j.flags.set)
}

// run starts count clusters, does the work, and reports however far that came.
func (j *job) run(count int, work func() error) error {
	// Finding out now that the folder cannot be written saves a whole run.
	if err := reports.Folder(j.dir).Begin(j.unfinished()); err != nil {
		return err
	}
	j.result = j.newResult()
	if err := j.start(count); err != nil {
		err = errors.Join(err, j.stop())
		notStarted := j.unfinished()
		notStarted.Incomplete = err.Error()
		return errors.Join(err, reports.Folder(j.dir).Store(notStarted, nil))
	}
	j.result.Subject = suite.Describe(j.clusters[0])
	j.result.Shard = j.shard.Shard
	failure := errors.Join(work(), j.stop())
	if j.result.Shard == nil {
		addCasesOfTheWhole(j.result)
	}
	if untested := j.result.Untested(); failure == nil && untested != "" {
		failure = errors.New(untested)
	}
	if failure == nil && j.finish != nil {
		failure = j.finish()
	}
	j.result.Seconds = time.Since(j.result.Started).Seconds()
	if failure != nil {
		j.result.Incomplete = failure.Error()
	}
	unsaved := j.signer.store(j.dir, j.result)
	j.saved = unsaved == nil
	return errors.Join(failure, unsaved)
}

// addCasesOfTheWhole adds what one shard cannot tell: that an expected defect has gone, and that an invariant has held.
func addCasesOfTheWhole(result *reports.Result) {
	result.Cases = append(result.Cases, suite.VanishedDefects(result.Cases, result.Subject.Defects)...)
	if result.Campaign != nil {
		result.Cases = append(result.Cases, result.Campaign.InvariantCases(result.Cases)...)
	}
}

func (j *job) start(count int) error {
	j.log = &boundedLog{path: filepath.Join(j.dir, reports.LogFile)}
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
	added := make([]*testbed.Cluster, count)
	var starting errgroup.Group
	for i := range added {
		starting.Go(func() (err error) {
			added[i], err = j.startCluster(j.cmd.Context())
			return err
		})
	}
	err := starting.Wait()
	j.clusters = append(j.clusters, slices.DeleteFunc(added, func(cluster *testbed.Cluster) bool { return cluster == nil })...)
	return err
}

func (j *job) startCluster(ctx context.Context) (*testbed.Cluster, error) {
	options, err := j.flags.resolve(j.cmd, j.log)
	if err != nil {
		return nil, err
	}
	return testbed.Start(ctx, options)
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
	err = errors.Join(err, j.result.WriteText(j.cmd.OutOrStdout()))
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
	}
	if result.Failing() {
		return errFindings
	}
	if result.Certificate != nil && result.Certificate.Result == reports.Incomplete {
		return errors.New("the certificate is incomplete, since a required check was not run")
	}
	return nil
}
