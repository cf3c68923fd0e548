package job

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/odhsim/odhsim/internal/bench"
	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/target"
	"github.com/odhsim/odhsim/internal/testbed/simulated"
)

const (
	againstReference = "reference"
	againstNone      = "none"
	maxScale         = 200
)

// BenchOptions say what to measure, and what to compare it with.
type BenchOptions struct {
	// Loads are names or files; by default all the built-in ones are measured.
	Loads []string
	// Against is "reference", "none", a target file, or a stored result. By default it is the reference, unless that is the target.
	Against          string
	Rounds           int
	Scale, Threshold float64
}

// Bench measures loads.
func (j *Job) Bench(ctx context.Context, given BenchOptions) error {
	if j.holdsResult(given.Against) {
		return fmt.Errorf("this run would replace its own baseline in %s: choose another --out", j.Out)
	}
	if err := j.withdrawEarlierVerdict(); err != nil {
		return err
	}
	options, err := given.check()
	if err != nil {
		return err
	}
	against := given.Against
	// The reference has none of the kinds of a target that implements no project.
	if against == "" && j.Settings.Target != "" && j.ownTarget() == nil {
		against = againstReference
	}
	otherTarget := ""
	if against != "" && against != againstNone && against != againstReference {
		otherTarget, options.Baseline, err = readOtherSide(against)
		if err != nil {
			return err
		}
	}
	return j.perform(func() error {
		cluster, err := j.startComplete(ctx, j.options())
		if err != nil {
			return err
		}
		if against == againstReference {
			options.Against, err = cluster.ReferenceTwin(ctx)
		} else if otherTarget != "" {
			other := j.options()
			other.Target = otherTarget
			options.Against, err = j.startSimulated(ctx, other)
		}
		if err != nil {
			return err
		}
		if err := j.runBench(ctx, cluster, options); err != nil || len(j.result.Cases) > 0 {
			return err
		}
		return errors.New("none of these loads is about a project that the target implements: give a load file of your own")
	}, j.printText)
}

func (o BenchOptions) check() (bench.Options, error) {
	// The comparisons are written so that NaN fails them.
	if valid := o.Rounds >= 1 && o.Scale > 0 && o.Scale <= maxScale && o.Threshold >= 1; !valid {
		return bench.Options{}, fmt.Errorf("--rounds and --threshold must be at least 1, and --scale above 0 and at most %d", maxScale)
	}
	loads, err := bench.Named(o.Loads...)
	return bench.Options{Loads: loads, Rounds: o.Rounds, Scale: o.Scale, Gate: bench.Regression(o.Threshold)}, err
}

// readOtherSide returns either the path of a target file that it has checked, or a baseline.
func readOtherSide(path string) (targetFile string, baseline *reports.Result, err error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", nil, err
	}
	if !info.IsDir() && filepath.Ext(path) != ".json" {
		_, err := target.Load(path)
		return path, nil, err
	}
	baseline, err = reports.Load(path)
	if err == nil && baseline.Bench == nil {
		err = fmt.Errorf("%s holds no measurements: it is the result of %s", path, baseline.Command)
	}
	return "", baseline, err
}

func (j *Job) runBench(ctx context.Context, cluster *simulated.Cluster, options bench.Options) error {
	options.Progress = j.tell
	figures, cases, err := bench.Run(ctx, cluster, options)
	j.result.Bench = figures
	j.result.Cases = append(j.result.Cases, cases...)
	return err
}
