package suite

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/cucumber/godog"

	"github.com/odhsim/odhsim/internal/defects"
	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/testbed"
	"github.com/odhsim/odhsim/internal/workspace"
)

// A Runner runs scenarios. Its zero value is ready for use.
type Runner struct {
	// Flags are added to the command that reruns a scenario.
	Flags string
	// Done is told of each case as it ends, one at a time.
	Done func(reports.Case)
	// OnFailure is called before a failed scenario is undone.
	OnFailure func(*testbed.Cluster, reports.Case)
}

// Run runs one scenario and undoes it. An error means that the cluster can take no more.
func (r Runner) Run(ctx context.Context, cluster *testbed.Cluster, scenario Scenario) (reports.Case, error) {
	ctx, cancel := cluster.Bind(ctx)
	defer cancel()
	e := &execution{cluster: cluster, result: scenario.newCase()}
	e.result.Rerun = strings.TrimSpace("odhsim run " + workspace.Quote(fmt.Sprint(scenario.File, ":", scenario.Line)) + " " + r.Flags)
	if r.OnFailure != nil {
		e.onFailure = func(c reports.Case) { r.OnFailure(cluster, c) }
	}
	started := time.Now()
	var output strings.Builder
	status := godog.TestSuite{ScenarioInitializer: e.bind, Options: &godog.Options{
		Strict: true, Format: "progress", NoColors: true, Output: &output, DefaultContext: ctx,
		FeatureContents: []godog.Feature{{Name: scenario.File, Contents: []byte(scenario.Gherkin())}},
	}}.Run()

	// godog does not always reach its own hook, and a second call does nothing.
	_ = e.end(ctx)
	result := e.result
	result.Seconds = time.Since(started).Seconds()
	if result.Outcome == "" || status != 0 && result.Outcome == reports.Passed && e.broken == nil {
		result.Outcome, result.Message = reports.Errored, output.String()
	}
	for i, step := range scenario.Steps {
		if i < len(e.timings) {
			step.Outcome, step.Seconds = e.timings[i].Outcome, e.timings[i].Seconds
		}
		result.Steps = append(result.Steps, step.Step)
	}
	if !result.Wrong() && result.Outcome != reports.Known {
		result.Rerun = ""
	}
	return result, cmp.Or(context.Cause(ctx), cluster.Behind(e.broken), e.broken)
}

func (s Scenario) newCase() reports.Case {
	return reports.Case{Suite: s.Feature, Name: s.Name, File: s.File, Line: s.Line, Tags: s.Tags}
}

// Gherkin returns a feature that holds only this scenario, which is how godog can be made to run a single row.
func (s Scenario) Gherkin() string {
	var text strings.Builder
	oneLine := strings.NewReplacer("\n", `\n`).Replace
	fmt.Fprintf(&text, "Feature: %s\n\n", oneLine(s.Feature))
	if len(s.Tags) > 0 {
		fmt.Fprintf(&text, "  %s\n", strings.Join(s.Tags, " "))
	}
	fmt.Fprintf(&text, "  Scenario: %s\n", oneLine(s.Name))
	for _, step := range s.Steps {
		keyword := "Then"
		if step.setUp {
			keyword = "Given"
		}
		fmt.Fprintf(&text, "    %s %s\n", keyword, oneLine(step.Text))
		if strings.HasSuffix(step.Text, ":") {
			WriteDocString(&text, step.DocString)
		}
	}
	return text.String()
}

// WriteDocString writes content as the doc string of a step.
func WriteDocString(w io.Writer, content string) {
	const indent = "\n      "
	// Gherkin has no way to write its own escape, which is just what JSON makes of three quotes.
	fence, escaped := `"""`, `\"\"\"`
	if strings.Contains(content, escaped) {
		fence, escaped = "```", "\\`\\`\\`"
	}
	_, _ = fmt.Fprint(w, indent[1:]+fence+indent+strings.NewReplacer("\n", indent, fence, escaped).Replace(content)+indent+fence+"\n")
}

// RunAll shares the scenarios among the clusters, and returns the cases in the scenarios' order. After an error,
// those that it did not come to are marked as unfinished.
func (r Runner) RunAll(ctx context.Context, clusters []*testbed.Cluster, all []Scenario) ([]reports.Case, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	queue := make(chan int, len(all))
	for i := range all {
		queue <- i
	}
	close(queue)
	cases := make([]reports.Case, len(all))
	var workers sync.WaitGroup
	var telling sync.Mutex
	for _, cluster := range clusters {
		workers.Go(func() {
			for i := range queue {
				if ctx.Err() != nil {
					return
				}
				c, err := r.Run(ctx, cluster, all[i])
				if cases[i] = c; r.Done != nil {
					telling.Lock()
					r.Done(c)
					telling.Unlock()
				}
				if err != nil {
					stop(err)
				}
			}
		})
	}
	workers.Wait()
	for i, scenario := range all {
		if cases[i].Outcome == "" {
			cases[i] = scenario.newCase()
			cases[i].Outcome = reports.Skipped
			cases[i].Message = "the run ended before it came to this"
			cases[i].Unfinished = true
		}
	}
	return cases, context.Cause(ctx)
}

// ExpectedDefectsSuite is the name that the cases of VanishedDefects are grouped under.
const ExpectedDefectsSuite = "Expected defects"

// VanishedDefects returns a failed case for each expected defect whose scenarios ran and all passed.
func VanishedDefects(cases []reports.Case, expected []string) []reports.Case {
	var vanished []reports.Case
	for _, id := range expected {
		if defects.ID(id).IsIntermittent() {
			continue
		}
		outcomes := map[reports.Outcome]int{}
		for _, c := range cases {
			if slices.Contains(c.Tags, DefectTag+id) && (c.Outcome != reports.Skipped || c.Unfinished) {
				outcomes[c.Outcome]++
			}
		}
		if len(outcomes) == 1 && outcomes[reports.Passed] > 0 {
			vanished = append(vanished, reports.Case{
				Suite: ExpectedDefectsSuite, Name: id + " still shows", Outcome: reports.Failed,
				Message: id + " is expected, but its scenarios pass: if it is fixed, take it off the target's list",
			})
		}
	}
	return vanished
}

// Describe returns what a result says about a cluster's target.
func Describe(cluster *testbed.Cluster) reports.Subject {
	target := cluster.Target
	subject := reports.Subject{
		Name: target.Name, Kind: string(target.Kind), Release: target.Release, Flavour: target.Flavour.Name, Kubernetes: cluster.Version, Defects: []string{},
		OpenShift: cluster.OpenShift,
	}
	for _, project := range target.Implements {
		subject.Implements = append(subject.Implements, string(project))
	}
	for _, id := range target.Defects {
		subject.Defects = append(subject.Defects, string(id))
	}
	if cluster.Simulated() {
		subject.Fleet = cluster.FleetName()
	}
	return subject
}
