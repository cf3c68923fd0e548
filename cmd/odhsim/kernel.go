package main

import (
	"github.com/spf13/cobra"

	"github.com/odhsim/odhsim/internal/job"
)

// addKernelFlags adds the flags of an upgrade of the nodes' kernel.
func addKernelFlags(cmd *cobra.Command) *job.KernelOptions {
	options := &job.KernelOptions{}
	cmd.Flags().StringVar(&options.To, "to-kernel", "", "the `kernel` that the nodes will boot, as uname -r prints it")
	cmd.Flags().StringArrayVar(&options.Images, "image", nil,
		"a driver `image` that exists, as NAME, or as NAME=ARCHIVE to have it searched; may be repeated")
	return options
}
