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
	"github.com/odhsim/odhsim/internal/fleet"
	"github.com/odhsim/odhsim/internal/release"
	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/repository"
	"github.com/odhsim/odhsim/internal/testbed"
)

// CheckOptions say which manifests to check.
type CheckOptions struct {
	Paths []string
	// Exclude holds patterns of paths to leave out, and Config names the configuration if it is not the nearest .odhsim.yaml.
	Exclude []string
	Config  string
	// From is the path or the Git revision of old manifests, which are applied first.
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
	repository *repository.Repository
	options    check.Options
	strict     bool
	// readsModules is set for an upgrade of the kernel, in which KMM's Modules get a verdict too.
	readsModules bool
	// ownPlatform is set if a target or an existing cluster answers, whatever release the manifests are for.
	ownPlatform     bool
	storesWorkloads bool
	// judge is nil for a plain check.
	judge     func(context.Context, testbed.Cluster, *testbed.Session, check.Input, check.Choice, check.Options) (check.Report, error)
	tasks     []*checkTask
	converted []string
}

// A checkTask is one input, and what has become of it.
type checkTask struct {
	input  check.Input
	choice check.Choice
	setup  checkSetup
	// twin is an earlier task whose platform gets the same verdict, or nil.
	twin *checkTask
	// report is nil until the input's turn has come.
	report *check.Report
	// nodes take the place of the setup's fleet, unless they are nil.
	nodes *fleet.Plan
}

// A checkSetup is what the inputs that share a cluster have in common.
type checkSetup struct {
	release, kmm, flavour, fleet string
	// operators are separated by commas.
	operators string
	// noPods is set where workloads are stored, and the user has named no nodes for their pods.
	noPods bool
}

// Check says what a cluster would do with manifests.
func (j *Job) Check(ctx context.Context, given CheckOptions) error {
	err := j.withdrawEarlierVerdict()
	if err != nil {
		return err
	}
	c := j.newChecking(given)
	err = c.load(ctx, given)
	if err != nil {
		return err
	}
	err = c.plan()
	if err != nil {
		return err
	}
	return j.perform(func() error { return c.checkAll(ctx) }, func() error { return c.print(given.Format) })
}

func (j *Job) newChecking(given CheckOptions) *checking {
	c := &checking{Job: j, options: check.Options{ToVersion: given.ToVersion}, strict: given.Strict}
	c.options.FleetNamed = j.Settings.Flags.Changed("fleet")
	return c
}

// plan gives each input its release, flavour, fleet and operators, unless the settings decide them.
func (c *checking) plan() error {
	var err error
	c.ownPlatform, err = c.Settings.BringsPlatform()
	if err != nil {
		return err
	}
	ownKMM, err := c.Settings.BringsKMM()
	if err != nil {
		return err
	}
	for _, input := range c.repository.Clusters {
		choice, err := check.Choose(input, c.Settings.Release, c.options)
		if err != nil {
			return err
		}
		installed, isDump := check.ChooseInstalled(input, choice.Flavour)
		if isDump && c.Settings.Release == "" && input.Release == "" {
			choice = installed
		}
		if !ownKMM {
			choice.KMM, err = check.ChooseKMM(input, c.Settings.KMM)
			if err != nil {
				return err
			}
		}
		c.tasks = append(c.tasks, &checkTask{input: input, choice: choice, setup: c.setupFor(input, choice)})
	}
	if !c.ownPlatform && c.options.ToVersion == "" && c.judge == nil {
		c.findTwins()
	}
	return nil
}

// findTwins lets the inputs that have the same platform share one verdict on it.
func (c *checking) findTwins() {
	type likeness struct {
		setup            checkSetup
		choice, platform string
	}
	first := map[likeness]*checkTask{}
	for _, task := range c.tasks {
		key := likeness{setup: task.setup, choice: task.choice.String(), platform: check.PlatformKey(task.input)}
		task.twin = first[key]
		if task.twin == nil && key.platform != "" {
			first[key] = task
		}
	}
}

// work returns what a task's own session has to judge.
func (t *checkTask) work() check.Input {
	if t.twin == nil {
		return t.input
	}
	return check.WithPlatformGiven(t.input)
}

func (c *checking) setupFor(input check.Input, choice check.Choice) checkSetup {
	setup := checkSetup{release: choice.Release.Name, flavour: c.Settings.Flavour, fleet: c.Settings.Fleet}
	setup.kmm = c.Settings.KMM
	// An input that is content with the default can share a cluster with those that have nothing of KMM's.
	if choice.KMM.Name != release.BaselineKMM().Name {
		setup.kmm = cmp.Or(setup.kmm, choice.KMM.Name)
	}
	if c.ownPlatform && c.Settings.Release == "" {
		setup.release = ""
	}
	if !c.ownPlatform && c.Settings.Target == "" {
		setup.flavour = cmp.Or(setup.flavour, choice.Flavour)
	}
	operators := c.Settings.Prerequisites
	// An existing cluster has the nodes and the operators that it has.
	if c.Settings.Context == "" {
		if !c.Settings.Flags.Changed("fleet") {
			setup.fleet = cmp.Or(input.Fleet, setup.fleet)
		}
		operators = slices.Compact(slices.Sorted(slices.Values(slices.Concat(operators, input.Operators))))
	}
	setup.operators = strings.Join(operators, ",")
	setup.noPods = c.storesWorkloads && !c.options.FleetNamed && input.Fleet == ""
	return setup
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
		if task.nodes == nil && !check.NeedsCluster(task.work()) {
			task.report = new(check.Unjudged(task.work(), cmp.Or(task.setup.flavour, task.choice.Flavour)))
		}
	}
	for _, task := range c.tasks {
		if task.report != nil {
			continue
		}
		err := c.runOnOneCluster(ctx, task.setup)
		if err != nil {
			return err
		}
	}
	return nil
}

// runOnOneCluster checks every input of a setup, and stops the cluster so that only one runs at a time.
func (c *checking) runOnOneCluster(ctx context.Context, setup checkSetup) error {
	options := c.Job.options()
	options.Release = setup.release
	options.KMM = setup.kmm
	options.Flavour = setup.flavour
	options.Fleet = setup.fleet
	options.NoWorkloadPods = setup.noPods
	options.Prerequisites = strings.FieldsFunc(setup.operators, func(r rune) bool { return r == ',' })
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
		if !c.undo(ctx, cluster, session) {
			break
		}
		cluster.TakeDefectHits()
		err = task.useOwnNodes(ctx, cluster)
		if err != nil {
			return fmt.Errorf("changing the nodes: %w", err)
		}
		session, err = cluster.NewSession(ctx)
		if err != nil {
			return err
		}
		if c.ownPlatform {
			task.choice = check.OwnRelease(ctx, cluster.About(), c.Settings.Release)
		}
		judge := c.judge
		if judge == nil {
			judge = check.Run
		}
		report, err := judge(ctx, cluster, session, task.work(), task.choice, c.options)
		task.report = &report
		if err != nil {
			return err
		}
	}
	return cluster.Stop()
}

// undo takes back an input's work, which is done only when another needs the cluster, since stopping is quicker.
// If it reports false, the cluster is of no more use, and the other inputs get a new one.
func (c *checking) undo(ctx context.Context, cluster testbed.Cluster, previous *testbed.Session) bool {
	if previous == nil {
		return true
	}
	// An operator that has ended by itself has taken the cluster with it.
	if cluster.CauseOfFailure(nil) != nil {
		return false
	}
	err := previous.Close(ctx)
	if err != nil && ctx.Err() == nil {
		c.warn(fmt.Sprintf("starting another cluster, since this one could not be emptied: %v", err))
	}
	return err == nil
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
	// A twin takes the verdicts before they are adjusted to the first one's own doubts.
	for _, task := range c.tasks {
		if task.report != nil && task.twin != nil && task.twin.report != nil {
			task.report.AdoptPlatform(task.input, *task.twin.report)
		}
	}
	for _, task := range c.tasks {
		if task.report == nil {
			continue
		}
		task.report.Complete(task.input)
		c.result.Inputs = append(c.result.Inputs, task.report.Input)
		c.result.Cases = append(c.result.Cases, task.report.Cases...)
		c.converted = append(c.converted, task.report.Converted...)
	}
	// An upgrade does not report what is wrong already, so the waivers of that would all seem to be no longer needed.
	isUpgrade := c.readsModules || c.judge != nil
	c.waive(len(c.result.Inputs) == len(c.tasks) && !isUpgrade)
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
