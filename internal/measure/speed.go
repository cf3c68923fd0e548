package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"time"

	"github.com/shirou/gopsutil/v4/process"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/bench"
	"github.com/odhsim/odhsim/internal/crdcheck"
	"github.com/odhsim/odhsim/internal/launch"
	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/testbed/simulated"
)

const (
	starts = 9
	// planes is what odhsim run chooses on two cores.
	planes = 2
)

// A workshop is a temporary folder that holds the control plane's binaries.
type workshop struct{ binary, dir string }

func speed(ctx context.Context, binary string, wanted func(string) bool) (err error) {
	w := workshop{binary: binary}
	if w.dir, err = os.MkdirTemp("", "odhsim-speed"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(w.dir)) }()
	if err := exec.CommandContext(ctx, w.binary, "assets", w.dir).Run(); err != nil {
		return err
	}
	for _, row := range []struct {
		name    string
		measure func(context.Context) (string, error)
	}{{"start", w.start}, {"suite", w.suite}, {"install", w.install}, {"tenfold", w.tenfold}, {"fleet", w.fleet}} {
		if wanted(row.name) {
			figures, err := row.measure(ctx)
			if err != nil {
				return fmt.Errorf("%s: %w", row.name, err)
			}
			fmt.Printf("%-8s %s\n", row.name, figures)
		}
	}
	return nil
}

func (w workshop) start(ctx context.Context) (string, error) {
	crds, err := crdcheck.Published(api.ODH)
	var ours, stock []float64
	for i := 0; i < starts && err == nil; i++ {
		plain := &envtest.Environment{BinaryAssetsDirectory: w.dir, UseExistingCluster: new(false)}
		for _, crd := range crds {
			plain.CRDs = append(plain.CRDs, crd.DeepCopy())
		}
		began := time.Now()
		_, err = plain.Start()
		stock = append(stock, time.Since(began).Seconds())
		err, began = errors.Join(err, plain.Stop()), time.Now()
		err = errors.Join(err, on(ctx, launch.Options{Binary: w.binary}, func(*simulated.Cluster) error {
			ours = append(ours, time.Since(began).Seconds())
			return nil
		}))
	}
	if err != nil {
		return "", err
	}
	slices.Sort(ours)
	slices.Sort(stock)
	return fmt.Sprintf("%.2f s, stock envtest %.2f s: %.2fx (at most 1.25x)", ours[starts/2], stock[starts/2], ours[starts/2]/stock[starts/2]), nil
}

// memory adds up a process and all below it. Pages of the one binary that they share are counted once.
func memory(ctx context.Context, p *process.Process) (bytes uint64) {
	if maps, err := p.MemoryMapsWithContext(ctx, true); err == nil && len(*maps) > 0 {
		bytes = (*maps)[0].Pss << 10
	}
	children, _ := p.ChildrenWithContext(ctx)
	for _, child := range children {
		bytes += memory(ctx, child)
	}
	return bytes
}

// odhsim runs a command, and returns its result and its peak memory in GB.
func (w workshop) odhsim(ctx context.Context, args ...string) (*reports.Result, float64, error) {
	cmd := exec.CommandContext(ctx, w.binary, append(args, "--out", w.dir)...)
	if err := cmd.Start(); err != nil {
		return nil, 0, err
	}
	ended := make(chan error)
	go func() { ended <- cmd.Wait() }()
	for peak := uint64(0); ; {
		select {
		case err := <-ended:
			result, unreadable := reports.Load(w.dir)
			return result, float64(peak) / 1e9, errors.Join(err, unreadable)
		case <-time.After(2 * time.Second):
			peak = max(peak, memory(ctx, &process.Process{Pid: int32(cmd.Process.Pid)}))
		}
	}
}

func (w workshop) suite(ctx context.Context) (string, error) {
	result, peak, err := w.odhsim(ctx, "run", fmt.Sprint("--jobs=", planes))
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("%d cases in %.0f s (at most 90 s) on %d control planes, peak memory %.2f GB in all (at most 1.5 GB)",
		len(result.Cases), result.Seconds, planes, peak), nil
}

func (w workshop) install(ctx context.Context) (string, error) {
	result, _, err := w.odhsim(ctx, "bench", "install", "--rounds=5")
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("13 components Ready in %.2f s (at most 2 s)", result.Bench.Loads[0].Target.Median()/1000), nil
}

func (w workshop) tenfold(ctx context.Context) (figures string, _ error) {
	loads, _ := bench.Named("ca-bundle", "inject", "preflight")
	for _, load := range loads {
		var seconds, peaks []float64
		for _, scale := range []string{"1", "10"} {
			result, peak, err := w.odhsim(ctx, "bench", load.Name, "--rounds=3", "--scale="+scale)
			if err != nil {
				return "", err
			}
			measured := result.Bench.Loads[0].Target
			seconds, peaks = append(seconds, float64(len(measured.Rounds[0].Latencies))/measured.Throughput()), append(peaks, peak)
		}
		figures += fmt.Sprintf("%s: %.1fx the time, %.1fx the memory; ", load.Name, seconds[1]/seconds[0], peaks[1]/peaks[0])
	}
	return figures + "(at most 12x and 10x)", nil
}
