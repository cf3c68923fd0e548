// Package job carries out odhsim's commands: it starts the clusters, does the work, and leaves the reports.
// cmd/odhsim only turns flags into calls of this package.
package job

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"sync"
	"time"

	"github.com/odhsim/odhsim/internal/certify"
	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/suite"
	"github.com/odhsim/odhsim/internal/testbed"
)

var (
	// ErrFindings ends a job that ran to its end, and has already reported something wrong.
	ErrFindings = errors.New("findings")
	// ErrInterrupted is the cause of a context that the user has ended.
	ErrInterrupted = errors.New("interrupted")
)

// A Job is one command's work, and the reports that it leaves.
type Job struct {
	// Command and Version are how a result names what made it.
	Command, Version string
	Settings         *Settings
	// Out is the folder for the reports.
	Out   string
	Shard Shard
	// Signer signs the certificate, if there is one and it has a key.
	Signer certify.Signer

	Stdin          io.Reader
	Stdout, Stderr io.Writer

	result *reports.Result
	// earlier is the result that a rerun starts from, which must outlive a rerun that fails to start.
	earlier *reports.Result
	log     *boundedLog

	mu       sync.Mutex
	clusters []testbed.Cluster
}

func (j *Job) tell(news string) { fmt.Fprintln(j.Stderr, reports.FirstLine(news)) }

func (j *Job) folder() reports.Folder { return reports.Folder(j.Out) }

func (j *Job) newResult() *reports.Result {
	return &reports.Result{
		Version:  reports.FormatVersion,
		Command:  j.Command,
		Odhsim:   j.Version,
		Started:  time.Now(),
		Settings: j.Settings.given(),
		Shard:    j.Shard.part,
		Cases:    []reports.Case{},
	}
}

const stillRunning = "odhsim is still running, or stopped before it had a result: its output says why"

// unfinished is what the folder says until the job has a result of its own, and for good if it is killed.
func (j *Job) unfinished(why string) *reports.Result {
	result := j.newResult()
	result.Subject.Name = "no target"
	result.Incomplete = why
	if j.earlier != nil {
		result.Subject = j.earlier.Subject
		result.Cases = j.earlier.Cases
	}
	return result
}

// withdrawEarlierVerdict comes before any input is read, so that not even bad input leaves an earlier "Passed" in place.
func (j *Job) withdrawEarlierVerdict() error {
	if !j.folder().HasReports() {
		return j.folder().Check(j.Command)
	}
	return j.folder().Begin(j.unfinished(stillRunning))
}

// perform does work that adds to j.result, stores the reports however far that came, and prints the result.
// Its error gives the exit status.
func (j *Job) perform(work func() error, print func() error) error {
	// Finding out now that the folder cannot be written saves a whole run.
	if err := j.folder().Begin(j.unfinished(stillRunning)); err != nil {
		return err
	}
	j.result = j.newResult()
	j.log = &boundedLog{path: filepath.Join(j.Out, reports.LogFile)}
	failure := work()
	j.noteStandIns()
	failure = errors.Join(failure, j.stopClusters())
	j.log.close()
	if failure != nil && j.result.Subject.Name == "" {
		return errors.Join(failure, j.folder().Store(j.unfinished(failure.Error()), nil))
	}
	j.result.Seconds = time.Since(j.result.Started).Seconds()
	failure = conclude(j.result, failure)
	unsaved := j.store(j.result)
	if err := errors.Join(failure, unsaved, print()); err != nil {
		return err
	}
	return verdict(j.result)
}

// conclude completes a result, and marks it as incomplete if the work has failed or tested nothing. It returns that failure.
func conclude(result *reports.Result, failure error) error {
	if result.Shard == nil {
		untested := suite.Conclude(result)
		if failure == nil {
			failure = untested
		}
		if failure == nil && result.Claim != nil {
			result.Certificate, failure = certify.Issue(result)
		}
	}
	if failure != nil {
		result.Incomplete = failure.Error()
	}
	return failure
}

func (j *Job) store(result *reports.Result) error {
	signature, err := j.Signer.Sign(result.Certificate)
	if err != nil {
		return err
	}
	return j.folder().Store(result, signature)
}

// printText is how most jobs print their result.
func (j *Job) printText() error {
	err := j.result.WriteText(j.Stdout)
	j.tell("Reports are in " + j.Out)
	return err
}

// verdict returns the error that gives the exit status of a complete result.
func verdict(result *reports.Result) error {
	if n := result.Count(reports.Errored); n > 0 {
		return fmt.Errorf("%d cases could not be run", n)
	}
	if result.Failing() {
		return ErrFindings
	}
	if result.Certificate != nil && result.Certificate.Result == reports.Incomplete {
		return errors.New("the certificate is incomplete, since a required check was not run")
	}
	return nil
}
