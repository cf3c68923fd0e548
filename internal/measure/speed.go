package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"time"

	"github.com/odhsim/odhsim/internal/release"

	"github.com/shirou/gopsutil/v4/process"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/crdcheck"
	"github.com/odhsim/odhsim/internal/launch"
	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/testbed/simulated"
)

const (
	// starts is odd, so that one of them is the median.
	starts = 9
	// controlPlanes is what odhsim run chooses on two cores.
	controlPlanes  = 2
	memoryInterval = 2 * time.Second
)

// A speedTest times an odhsim binary. Each of its rows returns a line of figures.
type speedTest struct {
	binary string
	// dir is a temporary folder that holds the control plane's binaries, and the reports of the last command.
	dir string
}

func measureSpeed(ctx context.Context, r request) (err error) {
	dir, err := os.MkdirTemp("", "odhsim-speed")
	if err != nil {
		return fmt.Errorf("making a folder to work in: %w", err)
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	err = exec.CommandContext(ctx, r.binary, "assets", dir).Run()
	if err != nil {
		return fmt.Errorf("writing the control plane's binaries: %w", err)
	}
	s := speedTest{binary: r.binary, dir: dir}
	rows := []struct {
		name    string
		measure func(context.Context) (string, error)
	}{
		{"start", s.start},
		{"suite", s.suite},
		{"install", s.install},
		{"tenfold", s.tenfold},
		{"overlays", s.overlays},
		{"upgrade", s.rehearsals},
		{"fleet", s.fleet},
	}
	for _, row := range rows {
		if !r.wants(row.name) {
			continue
		}
		figures, err := row.measure(ctx)
		if err != nil {
			return fmt.Errorf("%s: %w", row.name, err)
		}
		fmt.Fprintf(r.out, "%-8s %s\n", row.name, figures)
	}
	return nil
}

// start compares the time to start a cluster with that of a stock envtest that has the same CRDs.
func (s speedTest) start(ctx context.Context) (string, error) {
	crds, err := crdcheck.Published(release.Baseline(), api.ODH)
	if err != nil {
		return "", fmt.Errorf("loading the CRDs: %w", err)
	}
	var ours, stock []float64
	for range starts {
		seconds, err := s.startEnvtest(crds)
		if err != nil {
			return "", fmt.Errorf("running stock envtest: %w", err)
		}
		stock = append(stock, seconds)

		began := time.Now()
		err = withCluster(ctx, launch.Options{Binary: s.binary}, func(*simulated.Cluster) error {
			ours = append(ours, time.Since(began).Seconds())
			return nil
		})
		if err != nil {
			return "", err
		}
	}
	return describeStarts(ours, stock), nil
}

func (s speedTest) startEnvtest(crds []*apiextensionsv1.CustomResourceDefinition) (seconds float64, err error) {
	environment := &envtest.Environment{BinaryAssetsDirectory: s.dir, UseExistingCluster: new(false)}
	for _, crd := range crds {
		environment.CRDs = append(environment.CRDs, crd.DeepCopy())
	}
	began := time.Now()
	_, err = environment.Start()
	seconds = time.Since(began).Seconds()
	return seconds, errors.Join(err, environment.Stop())
}

// describeStarts compares the medians of an odd number of times.
func describeStarts(ours, stock []float64) string {
	slices.Sort(ours)
	slices.Sort(stock)
	ourMedian := ours[len(ours)/2]
	stockMedian := stock[len(stock)/2]
	return fmt.Sprintf("%.2f s, stock envtest %.2f s: %.2fx (at most 1.25x)", ourMedian, stockMedian, ourMedian/stockMedian)
}

func (s speedTest) suite(ctx context.Context) (string, error) {
	result, peakGB, err := s.runOdhsim(ctx, "run", fmt.Sprint("--jobs=", controlPlanes))
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("%d cases in %.0f s (at most 90 s) on %d control planes, peak memory %.2f GB in all (at most 1.5 GB)",
		len(result.Cases), result.Seconds, controlPlanes, peakGB), nil
}

func (s speedTest) install(ctx context.Context) (string, error) {
	result, _, err := s.runOdhsim(ctx, "bench", "install", "--rounds=5")
	if err != nil {
		return "", err
	}
	seconds := result.Bench.Loads[0].Target.Median() / 1000
	return fmt.Sprintf("13 components Ready in %.2f s (at most 2 s)", seconds), nil
}

// tenfold says how the time and the memory of a load grow when it is ten times as large.
func (s speedTest) tenfold(ctx context.Context) (string, error) {
	figures := ""
	for _, load := range []string{"ca-bundle", "inject", "preflight"} {
		smallSeconds, smallGB, err := s.costOfLoad(ctx, load, 1)
		if err != nil {
			return "", err
		}
		largeSeconds, largeGB, err := s.costOfLoad(ctx, load, 10)
		if err != nil {
			return "", err
		}
		figures += fmt.Sprintf("%s: %.1fx the time, %.1fx the memory; ", load, largeSeconds/smallSeconds, largeGB/smallGB)
	}
	return figures + "(at most 12x and 10x)", nil
}

// costOfLoad returns the length of a load's middle round, and the peak memory of the whole run.
func (s speedTest) costOfLoad(ctx context.Context, load string, scale int) (seconds, peakGB float64, err error) {
	result, peakGB, err := s.runOdhsim(ctx, "bench", load, "--rounds=3", fmt.Sprint("--scale=", scale))
	if err != nil {
		return 0, 0, err
	}
	measured := result.Bench.Loads[0].Target
	effects := len(measured.Rounds[0].Latencies)
	return float64(effects) / measured.Throughput(), peakGB, nil
}

// runOdhsim runs a command, and returns its result and its peak memory.
func (s speedTest) runOdhsim(ctx context.Context, args ...string) (result *reports.Result, peakGB float64, err error) {
	cmd := exec.CommandContext(ctx, s.binary, append(args, "--out", s.dir)...)
	err = cmd.Start()
	if err != nil {
		return nil, 0, fmt.Errorf("starting odhsim %s: %w", args[0], err)
	}
	peakBytes, err := waitAndSampleMemory(ctx, cmd)
	if err != nil {
		return nil, 0, fmt.Errorf("running odhsim %s: %w", args[0], err)
	}
	result, err = reports.Load(s.dir)
	if err != nil {
		return nil, 0, fmt.Errorf("reading the result of odhsim %s: %w", args[0], err)
	}
	return result, float64(peakBytes) / 1e9, nil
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
