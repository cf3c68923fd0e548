package job

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/odhsim/odhsim/internal/reports"
)

// Render prints a stored result again, and writes every report into Out if that is set.
func (j *Job) Render(path string, format reports.Format) error {
	result, err := reports.Load(path)
	if err != nil {
		return err
	}
	if err := j.storeIfAsked(result); err != nil {
		return err
	}
	return format.Write(j.Stdout, result)
}

// Compare prints what has changed from one stored result to another, and writes that into Out if that is set.
func (j *Job) Compare(older, newer string, format reports.Format) error {
	results, err := loadResults(older, newer)
	if err != nil {
		return err
	}
	if j.holdsResult(older) || j.holdsResult(newer) {
		return fmt.Errorf("the comparison would replace the result in %s: choose another --out", j.Out)
	}
	comparison := reports.Compare(results[0], results[1])
	if err := j.storeIfAsked(comparison.AsResult()); err != nil {
		return err
	}
	if err := format.WriteComparison(j.Stdout, comparison); err != nil {
		return err
	}
	if comparison.Worse() {
		return ErrFindings
	}
	if results[1].Incomplete != "" {
		return fmt.Errorf("%s is incomplete, so more may have regressed", newer)
	}
	return nil
}

// Merge joins the shards of one run, and issues the certificate if it was a certification.
func (j *Job) Merge(paths []string) error {
	whole, err := j.mergeShards(paths)
	if err != nil {
		// An earlier verdict must not stand for a merge that failed, but a folder that holds one of the shards is left alone.
		if j.folder().HasReports() && !slices.ContainsFunc(paths, j.holdsResult) {
			err = errors.Join(err, j.folder().Begin(j.unfinished(err.Error())))
		}
		return err
	}
	var failure error
	if whole.Incomplete != "" {
		failure = errors.New(whole.Incomplete)
	}
	failure = conclude(whole, failure)
	if err := j.storeIfAsked(whole); err != nil {
		return err
	}
	if err := whole.WriteText(j.Stdout); err != nil {
		return err
	}
	if failure != nil {
		return fmt.Errorf("incomplete: %w", failure)
	}
	return verdict(whole)
}

func (j *Job) mergeShards(paths []string) (*reports.Result, error) {
	shards, err := loadResults(paths...)
	if err != nil {
		return nil, err
	}
	if err := j.Signer.Load(); err != nil {
		return nil, err
	}
	return reports.Merge(shards...)
}

func loadResults(paths ...string) ([]*reports.Result, error) {
	var results []*reports.Result
	for _, path := range paths {
		result, err := reports.Load(path)
		if err != nil {
			return nil, err
		}
		results = append(results, result)
	}
	return results, nil
}

func (j *Job) storeIfAsked(result *reports.Result) error {
	if j.Out == "" {
		return nil
	}
	if err := j.folder().Check(result.Command); err != nil {
		return err
	}
	return j.store(result)
}

// holdsResult reports whether path names the result in the output folder.
func (j *Job) holdsResult(path string) bool {
	return j.Out != "" && (sameFile(path, j.Out) || sameFile(path, filepath.Join(j.Out, reports.ResultFile)))
}

func sameFile(a, b string) bool {
	first, _ := os.Stat(a)
	second, _ := os.Stat(b)
	return os.SameFile(first, second)
}
