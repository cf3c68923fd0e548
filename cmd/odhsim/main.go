// Command odhsim is an offline simulator and conformance harness for Open Data Hub.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/klog/v2"

	_ "github.com/odhsim/odhsim/cmd/odhsim/cachecheck" // speaks before a library would panic
	"github.com/odhsim/odhsim/internal/job"
	"github.com/odhsim/odhsim/internal/running"
	"github.com/odhsim/odhsim/internal/sandbox"
)

// Exit statuses.
const (
	exitFindings    = 1
	exitCouldNotRun = 2
)

func main() {
	if program := programs[filepath.Base(os.Args[0])]; program != nil {
		exit(stampKubernetesVersion())
		os.Exit(program())
	}
	if len(os.Args) > 1 && os.Args[1] == sandbox.Command {
		err := sandbox.Main(os.Args[2:])
		if ended := new(exec.ExitError); errors.As(err, &ended) && ended.Exited() {
			os.Exit(ended.ExitCode())
		}
		exit(err)
		return
	}
	// odhsim's own heap is small and turns over quickly, so at Go's default a sixth of its time would go on collecting it.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(200)
	}
	// The libraries' global log holds only echoes of errors that we report ourselves.
	klog.SetLogger(logr.Discard())
	// Kubernetes' packages add flags of their own to the global set, which cobra would offer as ours.
	pflag.CommandLine = pflag.NewFlagSet(os.Args[0], pflag.ContinueOnError)
	// With a listener for this signal, a closed pipe is an error to report, and not the end of a run that has yet to save its reports.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	output := &checkedWriter{Writer: os.Stdout}
	root := rootCommand()
	root.SetOut(output)
	err := root.ExecuteContext(interruptible())
	if output.failure != nil && (err == nil || errors.Is(err, job.ErrFindings)) {
		err = output.failure
	}
	exit(err)
}

// A checkedWriter remembers a failed write, so that no command can lose its output and still succeed.
type checkedWriter struct {
	io.Writer
	failure error
}

func (w *checkedWriter) Write(p []byte) (int, error) {
	n, err := w.Writer.Write(p)
	if err != nil {
		w.failure = err
	}
	return n, err
}

func exit(err error) {
	if err == nil {
		return
	}
	if errors.Is(err, job.ErrFindings) {
		os.Exit(exitFindings)
	}
	if !errors.Is(err, running.ErrReported) {
		fmt.Fprintln(os.Stderr, "odhsim:", err)
	}
	// The words may be those of a child's log, so there is no error value to look for.
	if strings.Contains(err.Error(), syscall.EMFILE.Error()) {
		fmt.Fprintln(os.Stderr, "There are too few file descriptors: raise the limit with ulimit -n.")
	}
	os.Exit(exitCouldNotRun)
}

// interruptible returns a context that the first signal ends. A second one kills at once, which is safe too.
func interruptible() context.Context {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	go func() {
		<-signals
		signal.Stop(signals)
		cancel(job.ErrInterrupted)
	}()
	return ctx
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "odhsim",
		Short: "An offline simulator and conformance harness for Open Data Hub",
		Long: "odhsim runs Open Data Hub's APIs on a real control plane with simulated nodes, and judges an operator on them.\n\n" +
			"Exit status: 0 nothing wrong, 1 findings, 2 could not run, or nothing was tested.",
		SilenceUsage: true, SilenceErrors: true,
		Version: ownVersion(),
	}
	root.SetVersionTemplate("odhsim {{.Version}}\n")
	root.AddCommand(runCommand(), upCommand(), checkCommand(), upgradeCommand(), fuzzCommand(), benchCommand())
	root.AddCommand(certifyCommand(), verifyCommand(), keygenCommand(), reportCommand())
	root.AddCommand(stepsCommand(), releasesCommand(), defectsCommand(), assetsCommand(), referenceCommand(), versionCommand())
	root.AddCommand(statusCommand(), faultCommand(), downCommand(), listCommand())
	root.AddCommand(targetCommand())
	root.AddCommand(docsCommand(), suiteCommand())
	return root
}
