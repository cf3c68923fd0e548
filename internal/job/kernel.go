package job

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/odhsim/odhsim/internal/check"
	"github.com/odhsim/odhsim/internal/fleet"
	"github.com/odhsim/odhsim/internal/kernel"
	"github.com/odhsim/odhsim/internal/launch"
	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/testbed"
	"github.com/odhsim/odhsim/internal/testbed/simulated"
)

// KernelOptions say which kernel the nodes are to boot.
type KernelOptions struct {
	To string
	// Images are those that exist, each as NAME or as NAME=ARCHIVE.
	Images []string
}

// A kernelTask is the forecast for one input, and the checks that show where its workloads run. Either of those may be nil.
type kernelTask struct {
	*checkTask
	forecast      *kernel.Forecast
	before, after *checkTask
}

// UpgradeKernel says which Modules have a driver for a kernel, which pools lose their GPUs, and which workloads are stranded.
func (j *Job) UpgradeKernel(ctx context.Context, given CheckOptions, wanted KernelOptions) error {
	err := j.withdrawEarlierVerdict()
	if err != nil {
		return err
	}
	if j.Settings.Context != "" || j.Settings.Kubeconfig != "" {
		return launch.ErrExisting
	}
	if wanted.To == "" {
		return errors.New("--to-kernel must name the kernel that the nodes will boot")
	}
	upgrade, err := kernel.New(wanted.To, wanted.Images)
	if err != nil {
		return err
	}
	c := j.newChecking(given)
	c.readsModules = true
	err = c.load(ctx, given)
	if err != nil {
		return err
	}
	err = c.plan()
	if err != nil {
		return err
	}
	tasks, err := c.planForecasts(upgrade)
	if err != nil {
		return err
	}
	for _, image := range upgrade.UnusedImages() {
		j.warn(fmt.Sprintf("--image names %s, which no Module asks for on this kernel", image))
	}
	return j.perform(func() error { return c.forecastAll(ctx, tasks) }, func() error { return c.print(given.Format) })
}

// requireModules fails if there is nothing that says which kernels have a driver.
func (c *checking) requireModules() error {
	hasModules := func(input check.Input) bool { return kernel.HasModules(input.Objects) }
	if slices.ContainsFunc(c.repository.Clusters, hasModules) {
		return nil
	}
	message := "nothing to check: the input holds no KMM Module, and only those say which kernels have a driver"
	for _, input := range c.repository.Clusters {
		for _, problem := range input.Problems {
			message += fmt.Sprintf("\n  %s", problem)
		}
	}
	return errors.New(reports.Printable(message))
}

func (c *checking) planForecasts(upgrade *kernel.Upgrade) ([]kernelTask, error) {
	var tasks []kernelTask
	for _, task := range c.tasks {
		// The platform gets no verdict here, so there is none to share.
		task.twin = nil
		var nodes *fleet.Plan
		if c.options.FleetNamed || task.input.Fleet != "" {
			plan, err := fleet.Load(task.setup.fleet)
			if err != nil {
				return nil, err
			}
			nodes = &plan
		}
		forecast, err := upgrade.Forecast(task.input, task.choice, nodes)
		if err != nil {
			return nil, err
		}
		tasks = append(tasks, kernelTask{
			checkTask: task,
			forecast:  forecast,
			before:    task.on(forecast.NodesBefore()),
			after:     task.on(forecast.NodesAfter()),
		})
	}
	return tasks, nil
}

// on returns the task as it is to be checked on other nodes, or nil if there are none, or nothing to place on them.
func (t *checkTask) on(nodes *fleet.Plan) *checkTask {
	if nodes == nil || !check.HasWorkloads(t.input) {
		return nil
	}
	return &checkTask{input: t.input, choice: t.choice, setup: t.setup, nodes: nodes}
}

// useOwnNodes gives the cluster the task's nodes, if it has any of its own.
func (t *checkTask) useOwnNodes(ctx context.Context, cluster testbed.Cluster) error {
	if t.nodes == nil {
		return nil
	}
	simulation, isSimulated := cluster.(*simulated.Cluster)
	if !isSimulated {
		return launch.ErrExisting
	}
	return simulation.Fleet.Use(ctx, *t.nodes)
}

// outcome is nil for a task that was not needed.
func (t *checkTask) outcome() *check.Report {
	if t == nil {
		return nil
	}
	return t.report
}

func (c *checking) forecastAll(ctx context.Context, tasks []kernelTask) error {
	// A cluster takes this over, but often none is needed.
	first := tasks[0].choice
	c.result.Subject = reports.Subject{
		Name:    string(testbed.Reference),
		Kind:    string(testbed.Reference),
		Release: first.Release.Version.String(),
		Flavour: first.Flavour,
		Defects: []string{},
	}
	inputs := c.tasks
	c.tasks = nil
	for _, task := range tasks {
		c.tasks = append(c.tasks, task.before, task.after)
	}
	c.tasks = slices.DeleteFunc(c.tasks, func(task *checkTask) bool { return task == nil })
	err := c.runTasks(ctx)
	if err != nil {
		return fmt.Errorf("placing the workloads: %w", err)
	}
	for _, task := range tasks {
		task.report = new(task.forecast.Report(task.before.outcome(), task.after.outcome()))
	}
	c.tasks = inputs
	c.collect()
	return nil
}
