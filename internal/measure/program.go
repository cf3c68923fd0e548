package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"github.com/odhsim/odhsim/internal/reports"
)

const memoryInterval = 2 * time.Second

// A program is one build of odhsim.
type program struct {
	// source is the checkout that it was built from.
	source string
	binary string
	// out is a temporary folder for what it writes.
	out string
}

// A finishedRun is the result of a command, with what it cost from the start of the process to its end.
type finishedRun struct {
	*reports.Result
	seconds float64
	peakGB  float64
}

// run runs a command that must find nothing wrong, since a failure can be quicker or slower than the work that was meant.
// Only certify may have findings, since it holds a released operator's known defects against it.
func (p program) run(ctx context.Context, args ...string) (finishedRun, error) {
	var ran finishedRun
	var printed strings.Builder
	cmd := exec.CommandContext(ctx, p.binary, append(args, "--out", p.out)...)
	cmd.Stdout = &printed
	cmd.Stderr = &printed
	began := time.Now()
	err := cmd.Start()
	if err != nil {
		return ran, fmt.Errorf("starting odhsim %s: %w", args[0], err)
	}
	peakBytes, err := waitAndSampleMemory(ctx, cmd)
	isVerdict := args[0] == "certify" && cmd.ProcessState.ExitCode() == 1
	if err != nil && !isVerdict {
		return ran, fmt.Errorf("running odhsim %s: %w\n%s", args[0], err, lastLines(printed.String()))
	}
	ran.seconds = time.Since(began).Seconds()
	ran.peakGB = float64(peakBytes) / 1e9
	ran.Result, err = reports.Load(p.out)
	if err != nil {
		return ran, fmt.Errorf("reading the result of odhsim %s: %w", args[0], err)
	}
	return ran, nil
}

// lastLines leaves out the progress of a long run, and keeps what ended it.
func lastLines(output string) string {
	const kept = 40
	lines := strings.Split(output, "\n")
	return strings.Join(lines[max(0, len(lines)-kept):], "\n")
}

// whileUp runs odhsim up, and does some work once that has offered its kubeconfig.
func (p program) whileUp(ctx context.Context, flags []string, work func(kubeconfig string) error) error {
	kubeconfig := filepath.Join(p.out, "kubeconfig")
	cmd := exec.CommandContext(ctx, p.binary, append([]string{"up", "--kubeconfig-out", kubeconfig}, flags...)...)
	messages, err := cmd.StderrPipe()
	if err != nil {
		return err
	}
	err = cmd.Start()
	if err != nil {
		return fmt.Errorf("starting odhsim up: %w", err)
	}
	err = awaitOffer(messages)
	go func() { _, _ = io.Copy(io.Discard, messages) }()
	if err == nil {
		err = work(kubeconfig)
	}
	_ = cmd.Process.Signal(os.Interrupt)
	return errors.Join(err, cmd.Wait())
}

func awaitOffer(messages io.Reader) error {
	var earlier []string
	lines := bufio.NewScanner(messages)
	for lines.Scan() {
		if strings.HasPrefix(lines.Text(), "Use it with") {
			return nil
		}
		earlier = append(earlier, lines.Text())
	}
	return fmt.Errorf("odhsim up offered no cluster: %s", strings.Join(earlier, "\n"))
}

func waitAndSampleMemory(ctx context.Context, cmd *exec.Cmd) (peakBytes uint64, err error) {
	running := &process.Process{Pid: int32(cmd.Process.Pid)}
	ended := make(chan error)
	go func() { ended <- cmd.Wait() }()
	for {
		select {
		case err := <-ended:
			return peakBytes, err
		case <-time.After(memoryInterval):
			peakBytes = max(peakBytes, memoryOfTree(ctx, running))
		}
	}
}

// memoryOfTree adds up a process and all below it. Pages of the one binary that they share are counted once.
// A process that has just ended counts as nothing.
func memoryOfTree(ctx context.Context, p *process.Process) (bytes uint64) {
	totals, err := p.MemoryMapsWithContext(ctx, true)
	if err == nil && len(*totals) > 0 {
		bytes = (*totals)[0].Pss * 1024
	}
	children, _ := p.ChildrenWithContext(ctx)
	for _, child := range children {
		bytes += memoryOfTree(ctx, child)
	}
	return bytes
}
