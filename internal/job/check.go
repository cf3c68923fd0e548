package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/odhsim/odhsim/internal/check"
	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/repository"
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
	// Strict has warnings fail the check.
	Strict bool
	// CRDs is a file or a folder of CRDs, whose kinds are then judged too.
	CRDs string
}

// A checking is a Job's work on manifests.
type checking struct {
	*Job
	options check.Options
	strict  bool
	// ownPlatform is set if a target or an existing cluster answers, whatever release the manifests are for.
	ownPlatform bool
	tasks       []*checkTask
	converted   []string
}

// A checkTask is one input, and what has become of it.
type checkTask struct {
	input  check.Input
	choice check.Choice
	setup  checkSetup
	// report is nil until the input's turn has come.
	report *check.Report
}

// A checkSetup is what the inputs that share a cluster have in common.
type checkSetup struct{ release, flavour string }

// Check says what a cluster would do with manifests.
func (j *Job) Check(ctx context.Context, given CheckOptions) error {
	if err := j.withdrawEarlierVerdict(); err != nil {
		return err
	}
	c := &checking{Job: j, options: check.Options{ToVersion: given.ToVersion}, strict: given.Strict}
	c.options.FleetNamed = j.Settings.Flags.Changed("fleet")
	inputs, err := c.load(given)
	if err != nil {
		return err
	}
	if err := c.plan(inputs); err != nil {
		return err
	}
	return j.perform(func() error { return c.checkAll(ctx) }, func() error { return c.print(given.Format) })
}

func (c *checking) load(given CheckOptions) ([]check.Input, error) {
	crds, err := check.ReadCRDs(given.CRDs)
	if err != nil {
		return nil, fmt.Errorf("--crds: %w", err)
	}
	reading := repository.Options{Stdin: c.Stdin, Output: c.Out, WorthJudging: crds.WorthJudging}
	inputs, err := repository.Load(given.Paths, reading)
	if err != nil {
		return nil, err
	}
	for i := range inputs {
		inputs[i].CRDs = crds
	}
	err = check.RequireWork(inputs)
	if err != nil || given.From == "" {
		return inputs, err
	}
	if len(inputs) > 1 {
		return nil, errors.New("--from compares one cluster's manifests: name one overlay on each side")
	}
	old, err := repository.LoadOld(given.From, reading)
	if err == nil {
		err = check.RequireWork([]check.Input{old})
	}
	if err != nil {
		return nil, fmt.Errorf("--from %s: %w", given.From, err)
	}
	inputs[0].Follow(old)
	return inputs, nil
}

// plan gives each input its release and flavour, unless the settings decide them.
func (c *checking) plan(inputs []check.Input) error {
	choices, err := check.Choose(inputs, c.Settings.Release, c.options)
	if err != nil {
		return err
	}
	c.ownPlatform, err = c.Settings.BringsPlatform()
	if err != nil {
		return err
	}
	for i, input := range inputs {
		setup := checkSetup{release: choices[i].Release.Name, flavour: c.Settings.Flavour}
		if c.ownPlatform && c.Settings.Release == "" {
			setup.release = ""
		}
		if !c.ownPlatform && c.Settings.Target == "" {
			setup.flavour = cmp.Or(setup.flavour, choices[i].Flavour)
		}
		c.tasks = append(c.tasks, &checkTask{input: input, choice: choices[i], setup: setup})
	}
	return nil
}

func (c *checking) checkAll(ctx context.Context) error {
	failure := c.runTasks(ctx)
	// What was found is kept, also if the check has ended early.
	c.collect()
	if failure != nil {
		return failure
	}
	if c.options.ToVersion != "" && len(c.converted) == 0 && c.result.Count(reports.Failed) == 0 {
		return fmt.Errorf("nothing in the input has a version %q", c.options.ToVersion)
	}
	if c.result.Count(reports.Passed)+c.result.Count(reports.Failed) == 0 {
		return errors.New("nothing in the input could be checked")
	}
	return nil
}

func (c *checking) runTasks(ctx context.Context) error {
	for _, task := range c.tasks {
		if !check.NeedsCluster(task.input) {
			task.report = new(check.Unjudged(task.input, cmp.Or(task.setup.flavour, task.choice.Flavour)))
		}
	}
	for _, task := range c.tasks {
		if task.report != nil {
			continue
		}
		if err := c.runOnOneCluster(ctx, task.setup); err != nil {
			return err
		}
	}
	return nil
}

// runOnOneCluster checks every input of a setup, and stops the cluster so that only one runs at a time.
func (c *checking) runOnOneCluster(ctx context.Context, setup checkSetup) error {
	options := c.Job.options()
	options.Release = setup.release
	options.Flavour = setup.flavour
	cluster, err := c.start(ctx, options)
	if err != nil {
		return err
	}
	subject := &c.result.Subject
	subject.Release = listOnce(subject.Release, cluster.About().Target.Release)
	subject.Flavour = listOnce(subject.Flavour, cluster.About().Target.Flavour.Name)
	var session *testbed.Session
	for _, task := range c.tasks {
		if task.report != nil || task.setup != setup {
			continue
		}
		session, err = nextSession(ctx, cluster, session)
		if err != nil {
			return err
		}
		if c.ownPlatform {
			task.choice = check.OwnRelease(ctx, cluster.About(), c.Settings.Release)
		}
		report, err := check.Run(ctx, cluster, session, task.input, task.choice, c.options)
		task.report = &report
		if err != nil {
			return err
		}
	}
	return cluster.Stop()
}

// nextSession undoes an input's work only when another needs the cluster, since stopping is quicker.
func nextSession(ctx context.Context, cluster testbed.Cluster, previous *testbed.Session) (*testbed.Session, error) {
	if previous != nil {
		if err := previous.Close(ctx); err != nil {
			return nil, err
		}
	}
	cluster.TakeDefectHits()
	return cluster.NewSession(ctx)
}

// listOnce adds an item to a list with commas, unless it is there.
func listOnce(list, item string) string {
	if slices.Contains(strings.Split(list, ", "), item) {
		return list
	}
	return list + ", " + item
}

// collect adds the reports to the result, in the order of the inputs.
func (c *checking) collect() {
	for _, task := range c.tasks {
		if task.report == nil {
			continue
		}
		c.result.Inputs = append(c.result.Inputs, task.report.Input)
		c.result.Cases = append(c.result.Cases, task.report.Cases...)
		c.converted = append(c.converted, task.report.Converted...)
	}
	check.AddSources(c.result)
	c.result.Strict = c.strict
	c.result.Settle()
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
