package main

import (
	"errors"

	"github.com/spf13/cobra"
)

func statusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status [CLUSTER]",
		Short: "Show a running cluster: its components, GPUs and queues, who waits, and who was evicted",
		Long: "Show the state of a cluster that odhsim up is running. It needs a name only if several are. " +
			"The exit status is 0 whatever the state is.",
		Example: "  odhsim status --watch\n  odhsim status --output json",
		Args:    cobra.MaximumNArgs(1),
	}
	j := newJob(cmd)
	output := addPlainFormatFlag(cmd)
	watch := cmd.Flags().BoolP("watch", "w", false, "show it again at each change, until interrupted; JSON then takes one line each time")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *watch {
			return j.Watch(cmd.Context(), firstOf(args), output.isJSON())
		}
		return j.Status(cmd.Context(), firstOf(args), output.isJSON())
	}
	return cmd
}

func listCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List your running clusters", Args: cobra.NoArgs}
	j := newJob(cmd)
	output := addPlainFormatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return j.List(cmd.Context(), output.isJSON()) }
	return cmd
}

// firstOf returns an argument that may be left out.
func firstOf(args []string) string {
	if len(args) == 0 {
		return ""
	}
	return args[0]
}

// A plainFormat is the output of a command that makes no report.
type plainFormat string

func addPlainFormatFlag(cmd *cobra.Command) *plainFormat {
	format := plainFormat("text")
	cmd.Flags().VarP(&format, "output", "o", "what to print: text or json")
	return &format
}

func (f *plainFormat) isJSON() bool   { return *f == "json" }
func (f *plainFormat) Type() string   { return "format" }
func (f *plainFormat) String() string { return string(*f) }

func (f *plainFormat) Set(name string) error {
	if name != "text" && name != "json" {
		return errors.New("choose text or json")
	}
	*f = plainFormat(name)
	return nil
}
