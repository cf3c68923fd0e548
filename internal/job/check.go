package job

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/odhsim/odhsim/internal/check"
	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/testbed"
)

// CheckOptions say which manifests to check.
type CheckOptions struct {
	Paths []string
	// From is the path of old manifests, which are applied first.
	From string
	// ToVersion has the manifests printed in this API version; the verdict then goes to standard error.
	ToVersion string
	Format    reports.Format
}

// A checking is a Job's work on manifests.
type checking struct {
	*Job
	options check.Options
	// benches holds a cluster for each flavour that an input has needed.
	benches   map[string]*checkBench
	converted []string
}

// A checkBench is a cluster, and the session of the last input on it.
type checkBench struct {
	cluster testbed.Cluster
	session *testbed.Session
}

// Check says what a cluster would do with manifests.
func (j *Job) Check(ctx context.Context, given CheckOptions) error {
	if err := j.withdrawEarlierVerdict(); err != nil {
		return err
	}
	c := &checking{Job: j, options: check.Options{ToVersion: given.ToVersion}, benches: map[string]*checkBench{}}
	inputs, err := c.load(given)
	if err != nil {
		return err
	}
	return j.perform(func() error { return c.checkAll(ctx, inputs) }, func() error { return c.print(given.Format) })
}

func (c *checking) load(given CheckOptions) ([]check.Input, error) {
	inputs, err := check.Load(given.Paths, c.Stdin, c.Out)
	if err != nil {
		return nil, err
	}
	if err := check.RequireWork(inputs); err != nil || given.From == "" {
		return inputs, err
	}
	if len(inputs) > 1 {
		return nil, errors.New("--from compares one cluster's manifests: name one overlay on each side")
	}
	c.options.From, err = check.LoadOld(given.From, c.Stdin, c.Out)
	if err != nil {
		return nil, fmt.Errorf("--from %s: %w", given.From, err)
	}
	return inputs, nil
}

func (c *checking) checkAll(ctx context.Context, inputs []check.Input) error {
	for _, input := range inputs {
		if err := c.checkOne(ctx, input); err != nil {
			return err
		}
	}
	if c.options.ToVersion != "" && len(c.converted) == 0 && c.result.Count(reports.Failed) == 0 {
		return fmt.Errorf("nothing in the input has a version %q", c.options.ToVersion)
	}
	if c.result.Count(reports.Passed)+c.result.Count(reports.Failed) == 0 {
		return errors.New("nothing in the input could be checked")
	}
	return nil
}

// checkOne keeps what was found, also if the check ends early.
func (c *checking) checkOne(ctx context.Context, input check.Input) error {
	bench, err := c.cleanBench(ctx, c.flavourFor(input))
	if err != nil {
		return err
	}
	report, failure := check.Run(ctx, bench.cluster, bench.session, input, c.options)
	c.result.Inputs = append(c.result.Inputs, report.Input)
	c.result.Cases = append(c.result.Cases, report.Cases...)
	for _, obj := range report.Converted {
		text, err := yaml.Marshal(obj)
		if err != nil {
			return fmt.Errorf("writing %s %q as YAML: %w", obj.GetKind(), obj.GetName(), err)
		}
		c.converted = append(c.converted, string(text))
	}
	return failure
}

// flavourFor lets each input choose its own flavour, unless the settings decide it.
func (c *checking) flavourFor(input check.Input) string {
	if s := c.Settings; s.Flavour != "" || s.Target != "" || s.Kubeconfig != "" {
		return s.Flavour
	}
	return check.Input{Objects: slices.Concat(c.options.From.Objects, input.Objects)}.Flavour().Name
}

// cleanBench undoes an input's work only when another needs the cluster, since stopping is quicker.
func (c *checking) cleanBench(ctx context.Context, flavour string) (bench *checkBench, err error) {
	bench = c.benches[flavour]
	if bench == nil {
		bench, err = c.newBench(ctx, flavour)
	} else {
		err = bench.session.Close(ctx)
	}
	if err != nil {
		return nil, err
	}
	bench.cluster.TakeDefectHits()
	bench.session, err = bench.cluster.NewSession(ctx)
	return bench, err
}

func (c *checking) newBench(ctx context.Context, flavour string) (*checkBench, error) {
	if len(c.benches) > 0 {
		c.result.Subject.Flavour += ", " + flavour
	}
	options := c.Job.options()
	options.Flavour = flavour
	cluster, err := c.start(ctx, options)
	if err != nil {
		return nil, err
	}
	c.benches[flavour] = &checkBench{cluster: cluster}
	return c.benches[flavour], nil
}

func (c *checking) print(format reports.Format) error {
	if c.options.ToVersion == "" {
		return format.Write(c.Stdout, c.result)
	}
	_, unwritten := io.WriteString(c.Stdout, strings.Join(c.converted, "---\n"))
	if unwritten != nil {
		unwritten = fmt.Errorf("printing the converted manifests: %w", unwritten)
	}
	return errors.Join(unwritten, format.Write(c.Stderr, c.result))
}
