package job

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"

	"golang.org/x/term"

	"github.com/odhsim/odhsim/internal/faults"
	"github.com/odhsim/odhsim/internal/fleet"
	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/running"
	"github.com/odhsim/odhsim/internal/status"
)

// This file holds the commands that work on a cluster which odhsim up is running. An empty name means the only one.

func (j *Job) tellOfFailedClusters() {
	for _, words := range running.TakeLastWords() {
		j.warn(reports.Printable(words))
	}
}

func (j *Job) findReady(ctx context.Context, name string) (*running.Cluster, error) {
	j.tellOfFailedClusters()
	cluster, _, err := running.FindReady(ctx, name)
	return cluster, err
}

func (j *Job) printJSON(value any) error {
	encoder := json.NewEncoder(j.Stdout)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

// Status prints the state of a cluster.
func (j *Job) Status(ctx context.Context, name string, asJSON bool) error {
	cluster, err := j.findReady(ctx, name)
	if err != nil {
		return err
	}
	now, err := cluster.Status(ctx)
	if err != nil {
		return err
	}
	if asJSON {
		return j.printJSON(now)
	}
	return now.WriteText(j.Stdout)
}

const clearScreen = "\x1b[H\x1b[2J"

// Watch prints the state of a cluster each time that it changes, until the user or the cluster ends it.
func (j *Job) Watch(ctx context.Context, name string, asJSON bool) error {
	cluster, err := j.findReady(ctx, name)
	if err != nil {
		return err
	}
	// Each state takes the place of the last on a terminal, and comes after it anywhere else.
	onTerminal := term.IsTerminal(int(os.Stdout.Fd()))
	shown := ""
	err = cluster.Watch(ctx, func(now *status.Status) error {
		if asJSON {
			return json.NewEncoder(j.Stdout).Encode(now)
		}
		var text strings.Builder
		if err := now.WriteText(&text); err != nil || text.String() == shown {
			return err
		}
		separator := ""
		if onTerminal {
			separator = clearScreen
		} else if shown != "" {
			separator = "---\n"
		}
		shown = text.String()
		_, err := fmt.Fprint(j.Stdout, separator, shown)
		return err
	})
	if errors.Is(err, running.ErrStopped) {
		j.tell("Cluster " + cluster.Name + " has stopped.")
		return nil
	}
	if errors.Is(err, ErrInterrupted) {
		return nil
	}
	return err
}

// List prints this user's running clusters.
func (j *Job) List(ctx context.Context, asJSON bool) error {
	j.tellOfFailedClusters()
	found := running.List()
	clusters := make([]status.Cluster, len(found))
	var asking sync.WaitGroup
	for i, cluster := range found {
		asking.Go(func() {
			description, err := cluster.Describe(ctx)
			clusters[i] = description.Cluster
			if err != nil {
				clusters[i] = status.Cluster{Name: cluster.Name, Silent: true}
			}
		})
	}
	asking.Wait()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if asJSON {
		return j.printJSON(status.List{Version: status.FormatVersion, Clusters: clusters})
	}
	if len(clusters) == 0 {
		j.tell("No cluster is running.")
	}
	return status.WriteList(j.Stdout, clusters)
}

// Down stops a cluster, or all of them. That none is running is no error, so that a script can always call it.
func (j *Job) Down(ctx context.Context, name string, all bool) error {
	j.tellOfFailedClusters()
	clusters := running.List()
	if len(clusters) == 0 {
		j.tell("No cluster is running.")
		return nil
	}
	if !all {
		cluster, err := running.Find(name)
		if err != nil {
			return err
		}
		clusters = []*running.Cluster{cluster}
	}
	var failures []error
	for _, cluster := range clusters {
		if err := cluster.Stop(ctx); err != nil {
			failures = append(failures, err)
			continue
		}
		j.tell("Cluster " + cluster.Name + " has stopped.")
	}
	return errors.Join(failures...)
}

// Fault makes a fault happen, and prints what came of it. It reads the fleet that the fault names, if it names one.
func (j *Job) Fault(ctx context.Context, name string, kind faults.Kind, fault faults.Fault) error {
	if kind.Subject == faults.FleetSubject {
		content, err := fleet.Read(fault.Subject)
		if err != nil {
			return err
		}
		fault.Fleet = content
	}
	if err := fault.Check(); err != nil {
		return err
	}
	cluster, err := j.findReady(ctx, name)
	if err != nil {
		return err
	}
	outcome, err := cluster.Fault(ctx, fault)
	if err != nil {
		return err
	}
	return j.printOutcome(outcome)
}

// Undo takes faults back, and prints what came of it.
func (j *Job) Undo(ctx context.Context, name string, which running.Undoing) error {
	cluster, err := j.findReady(ctx, name)
	if err != nil {
		return err
	}
	outcome, err := cluster.Undo(ctx, which)
	if err != nil {
		return err
	}
	return j.printOutcome(outcome)
}

func (j *Job) printOutcome(outcome running.Outcome) error {
	for _, warning := range outcome.Warnings {
		j.warn(warning)
	}
	var text strings.Builder
	for _, lifted := range outcome.Lifted {
		fmt.Fprintf(&text, "Fault %d is lifted: %s\n", lifted.Number, lifted.Fault)
	}
	if outcome.Made != nil {
		fmt.Fprintf(&text, "Fault %d is in force: %s\n", outcome.Made.Number, outcome.Made.Fault)
	}
	if text.Len() == 0 {
		text.WriteString("The faults in force are the same as before.\n")
	}
	fmt.Fprintf(&text, "Workloads: %s\n", outcome.Capacity.Summary())
	var tables strings.Builder
	if err := outcome.Troubles.WriteText(&tables, outcome.Capacity); err != nil {
		return err
	}
	if tables.Len() > 0 {
		text.WriteString("\n" + tables.String())
	}
	_, err := fmt.Fprint(j.Stdout, reports.Printable(text.String()))
	return err
}
