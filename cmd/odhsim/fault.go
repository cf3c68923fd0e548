package main

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/odhsim/odhsim/internal/faults"
	"github.com/odhsim/odhsim/internal/running"
)

func faultCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "fault",
		Short: "Cause a fault on a running cluster, or undo one",
		Long: "Cause a fault on a cluster that odhsim up is running, and print whom it has hit. " +
			"NODE is a node, or a pool for all of its nodes. Each fault gets a number, by which it can be undone.",
		Example: "  odhsim fault lose-gpu h100-0\n  odhsim fault drain h100 --cluster odh-2\n  odhsim fault undo --all",
		// Without these, a misspelt fault would print the help and succeed.
		Args: cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			var names []string
			for _, child := range cmd.Commands() {
				names = append(names, child.Name())
			}
			if len(args) == 0 {
				return fmt.Errorf("name a fault: %s", strings.Join(names, ", "))
			}
			return fmt.Errorf("there is no fault %q: choose from %s", args[0], strings.Join(names, ", "))
		},
	}
	cluster := cmd.PersistentFlags().String("cluster", "", "`name` of the cluster, if several are running")
	for _, kind := range faults.Kinds {
		cmd.AddCommand(oneFaultCommand(kind, cluster))
	}
	cmd.AddCommand(undoCommand(cluster))
	return cmd
}

func oneFaultCommand(kind faults.Kind, cluster *string) *cobra.Command {
	placeholders := strings.Fields(kind.Subject + " " + kind.Value)
	cmd := &cobra.Command{Use: string(kind.Name) + " " + strings.Join(placeholders, " "), Short: kind.Meaning}
	if kind.Fates != nil {
		cmd.Long = kind.Meaning + ". FATE is one of " + strings.Join(kind.FateNames(), ", ") + "."
	}
	j := newJob(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) != len(placeholders) {
			return fmt.Errorf("write it as odhsim fault %s", cmd.Use)
		}
		fault := faults.Fault{Name: kind.Name, Subject: args[0], Value: firstOf(args[1:])}
		return j.Fault(cmd.Context(), *cluster, kind, fault)
	}
	return cmd
}

func undoCommand(cluster *string) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "undo [NUMBER]",
		Short: "Undo the latest fault, or the one with this number",
		Long: "Undo the latest fault, or the one that odhsim status lists with this number. " +
			"Pods that were evicted, or have ended, come back only if a controller makes them again.",
		Args: cobra.MaximumNArgs(1),
	}
	j := newJob(cmd)
	which := running.Undoing{Number: faults.Latest}
	cmd.Flags().BoolVar(&which.All, "all", false, "undo every fault")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if which.All && len(args) > 0 {
			return errors.New("give either a fault's number or --all")
		}
		if len(args) > 0 {
			number, err := strconv.Atoi(args[0])
			if err != nil || number < 1 {
				return fmt.Errorf("%q is not the number of a fault: odhsim status lists them", args[0])
			}
			which.Number = number
		}
		return j.Undo(cmd.Context(), *cluster, which)
	}
	return cmd
}
