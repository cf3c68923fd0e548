package main

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/odhsim/odhsim/conformance/certify"
	"github.com/odhsim/odhsim/reports"
	"github.com/odhsim/odhsim/scenarios"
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
	format, dir := addFormat(cmd), cmd.Flags().String("out", "", "also write every report into this `folder`")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		results, err := loadResults(paths)
		if err != nil {
			return err
		} else if len(results) == 2 {
			differences := reports.Compare(results[0], results[1])
			if reports.WriteDifferences(cmd.OutOrStdout(), differences); slices.ContainsFunc(differences, reports.Difference.Worse) {
				return errFindings
			} else if results[1].Incomplete != "" {
				return fmt.Errorf("%s is incomplete, so more may have regressed", paths[1])
			}
			return nil
		} else if *dir != "" {
			if err := reports.Save(*dir, results[0].Files()...); err != nil {
				return err
			}
		}
		return format.write(cmd.OutOrStdout(), results[0])
	}
	cmd.AddCommand(mergeCommand())
	return cmd
}

func mergeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "merge RESULT...", Short: "Join the shards of one run", Args: cobra.MinimumNArgs(1),
		Long:    "Join all the shards of a run, a campaign or a certification. The status is that of the whole.",
		Example: "  odhsim report merge shards/*",
	}
	key, dir := addSigner(cmd), cmd.Flags().String("out", defaultOut, "`folder` for the reports")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		shards, err := loadResults(paths)
		if err != nil {
			return err
		} else if err := key.load(); err != nil {
			return err
		}
		whole, err := reports.Merge(shards...)
		if err != nil {
			return err
		}
		whole.Cases = append(whole.Cases, scenarios.VanishedDefects(whole.Cases, whole.Subject.Defects)...)
		save := saveReports
		if whole.Claim != nil {
			if save = key.save; whole.Incomplete == "" {
				whole.Certificate, err = certify.Issue(whole)
			}
		}
		if err == nil {
			err = save(*dir, whole)
		}
		if err != nil {
			return err
		}
		if _ = whole.WriteText(cmd.OutOrStdout()); whole.Incomplete != "" {
			return fmt.Errorf("incomplete: %s", whole.Incomplete)
		}
		return verdict(whole)
	}
	return cmd
}
