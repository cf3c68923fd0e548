package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/odhsim/odhsim/internal/certify"
	"github.com/odhsim/odhsim/internal/reports"
)

type writer = func(*reports.Result, io.Writer) error

var formats = map[string]writer{
	"text": (*reports.Result).WriteText, "json": (*reports.Result).WriteJSON, "junit": (*reports.Result).WriteJUnit, "github": (*reports.Result).WriteGitHub,
	"html": (*reports.Result).WriteHTML, "markdown": (*reports.Result).WriteMarkdown, "cucumber": (*reports.Result).WriteCucumber,
}

// A formatFlag is the value of --output.
type formatFlag string

func addFormat(cmd *cobra.Command) *formatFlag {
	format := formatFlag("text")
	cmd.Flags().VarP(&format, "output", "o", "what to print: "+format.choices())
	return &format
}

func (f *formatFlag) choices() string { return strings.Join(slices.Sorted(maps.Keys(formats)), ", ") }
func (f *formatFlag) Type() string    { return "format" }
func (f *formatFlag) String() string  { return string(*f) }

func (f *formatFlag) Set(name string) error {
	if *f = formatFlag(name); formats[name] == nil {
		return fmt.Errorf("choose from %s", f.choices())
	}
	return nil
}

func (f *formatFlag) write(w io.Writer, result *reports.Result) error {
	return formats[string(*f)](result, w)
}

func loadResults(paths []string) (results []*reports.Result, err error) {
	for _, path := range paths {
		result, err := reports.Load(path)
		if err != nil {
			return nil, err
		}
		results = append(results, result)
	}
	return results, nil
}

func reportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "report RESULT [NEWER]",
		Short: "Render a stored result again, or compare two",
		Long: "A result is a result.json, or the folder that holds it. Given two, list what is fixed, regressed and new in the second; " +
			"the status is then 1 if something got worse.",
		Example: "  odhsim report odhsim-report -o markdown\n  odhsim report last-release/ odhsim-report/",
		Args:    cobra.RangeArgs(1, 2),
	}
	format := addFormat(cmd)
	dir := cmd.Flags().String("out", "", "also write every report into this `folder`")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		results, err := loadResults(paths)
		if err != nil {
			return err
		}
		if len(results) == 2 {
			return compareResults(cmd, paths, reports.Compare(results[0], results[1]), format, *dir)
		}
		if *dir != "" {
			if err := storeCopy(*dir, results[0]); err != nil {
				return err
			}
		}
		return format.write(cmd.OutOrStdout(), results[0])
	}
	cmd.AddCommand(mergeCommand())
	return cmd
}

func storeCopy(dir string, result *reports.Result) error {
	if err := reports.Folder(dir).Check(result.Command); err != nil {
		return err
	}
	return reports.Folder(dir).Store(result, nil)
}

func compareResults(cmd *cobra.Command, paths []string, comparison *reports.Comparison, format *formatFlag, dir string) error {
	cases := comparison.AsResult()
	if slices.ContainsFunc(paths, func(path string) bool { return holdsResult(dir, path) }) {
		return fmt.Errorf("the comparison would replace the result in %s: choose another --out", dir)
	}
	if dir != "" {
		if err := storeCopy(dir, cases); err != nil {
			return err
		}
	}
	var err error
	switch out := cmd.OutOrStdout(); *format {
	case "text":
		err = comparison.WriteText(out)
	case "json":
		err = comparison.WriteJSON(out)
	case "markdown":
		err = comparison.WriteMarkdown(out)
	default:
		err = format.write(out, cases)
	}
	switch {
	case err != nil:
		return err
	case comparison.Worse():
		return errFindings
	case cases.Incomplete != "":
		return fmt.Errorf("%s is incomplete, so more may have regressed", paths[1])
	}
	return nil
}

// holdsResult reports whether path names the result in an output folder.
func holdsResult(dir, path string) bool {
	return dir != "" && (sameFile(path, dir) || sameFile(path, filepath.Join(dir, reports.ResultFile)))
}

func mergeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "merge RESULT...", Short: "Join the shards of one run", Args: cobra.MinimumNArgs(1),
		Long:    "Join all the shards of a run, a campaign or a certification. The status is that of the whole.",
		Example: "  odhsim report merge shards/*",
	}
	key := addSigner(cmd)
	dir := cmd.Flags().String("out", defaultOut, "`folder` for the reports")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		whole, err := mergeShards(paths, key)
		if err != nil {
			return errors.Join(err, withdrawMerged(*dir, paths, err))
		}
		if err := reports.Folder(*dir).Check(whole.Command); err != nil {
			return err
		}
		if err := key.store(*dir, whole); err != nil {
			return err
		}
		if err := whole.WriteText(cmd.OutOrStdout()); err != nil {
			return err
		}
		if whole.Incomplete != "" {
			return fmt.Errorf("incomplete: %s", whole.Incomplete)
		}
		return verdict(whole)
	}
	return cmd
}

func mergeShards(paths []string, key *signer) (*reports.Result, error) {
	shards, err := loadResults(paths)
	if err != nil {
		return nil, err
	}
	if err := key.load(); err != nil {
		return nil, err
	}
	whole, err := reports.Merge(shards...)
	if err != nil {
		return nil, err
	}
	addCasesOfTheWhole(whole)
	whole.Incomplete = cmp.Or(whole.Incomplete, whole.Untested())
	if whole.Claim != nil && whole.Incomplete == "" {
		whole.Certificate, err = certify.Issue(whole)
	}
	return whole, err
}

// withdrawMerged keeps an earlier verdict from standing for a merge that failed. A folder that holds one of the shards is left alone.
func withdrawMerged(dir string, shards []string, failure error) error {
	folder := reports.Folder(dir)
	if !folder.HasReports() || slices.ContainsFunc(shards, func(path string) bool { return holdsResult(dir, path) }) {
		return nil
	}
	return folder.Begin(&reports.Result{
		Version:    reports.FormatVersion,
		Command:    "report",
		Odhsim:     ownVersion(),
		Started:    time.Now(),
		Subject:    reports.Subject{Name: "no target"},
		Incomplete: failure.Error(),
	})
}
