package status

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/odhsim/odhsim/internal/reports"
)

// evictionsShown keeps the text to a screen. The JSON form has more.
const evictionsShown = 20

// kueueDetails matches the parts of a preemption's message that would not fit on a line. The JSON form keeps them.
var kueueDetails = regexp.MustCompile(` \(UID: [^)]*\)|; preemptor path: .*`)

// WriteText writes the status for a person. It leaves out the tables that would be empty.
func (s *Status) WriteText(w io.Writer) error {
	var text strings.Builder
	c := s.Cluster
	fmt.Fprintf(&text, "Cluster %s: OpenShift %s, %s %s\n", c.Name, c.OpenShift, c.Target, c.Release)
	fmt.Fprintf(&text, "Kubeconfig: %s\nLog: %s\n", c.Kubeconfig, c.Log)
	fmt.Fprintf(&text, "Platform: %s\n", s.Platform.summary())
	fmt.Fprintf(&text, "Workloads: %s\n\n", s.Capacity.Summary())
	if _, err := io.WriteString(w, reports.Printable(text.String())); err != nil {
		return err
	}
	tables := []reports.Table{s.Platform.table(), s.Capacity.WorkloadTable(), s.Capacity.PoolTable()}
	tables = append(tables, s.Capacity.QueueTable(), s.Capacity.LineTable(), s.faultTable())
	tables = append(tables, s.tables(s.Capacity)...)
	if err := reports.WriteTables(w, tables...); err != nil {
		return err
	}
	return s.writeOmissions(w)
}

func (p Platform) summary() string {
	if p.Name == "" {
		return "there is no DataScienceCluster yet"
	}
	if p.Ready {
		return p.Name + " is ready"
	}
	return p.Name + " is not ready: " + reports.FirstLine(p.Why)
}

func (p Platform) table() reports.Table {
	table := reports.Table{Heads: []string{"Component", "State", "Ready"}}
	for _, component := range p.Components {
		ready := "yes"
		if !component.Ready {
			ready = "no: " + component.Why
		}
		table.Rows = append(table.Rows, []string{component.Name, string(component.State), ready})
	}
	return table
}

func (s *Status) faultTable() reports.Table {
	table := reports.Table{Heads: []string{"Number", "Fault in force", "Since"}}
	for _, entry := range s.Faults {
		number := fmt.Sprint(entry.Number)
		if entry.Number == 0 {
			number = "scenario"
		}
		table.Rows = append(table.Rows, []string{number, entry.Fault, clock(entry.Time)})
	}
	return table
}

func clock(when time.Time) string { return when.Local().Format(time.TimeOnly) }

// WriteText writes the troubles alone. room says what has become of the evicted workloads.
func (t Troubles) WriteText(w io.Writer, room *reports.Capacity) error {
	if err := reports.WriteTables(w, t.tables(room)...); err != nil {
		return err
	}
	return t.writeOmissions(w)
}

func (t Troubles) tables(room *reports.Capacity) []reports.Table {
	lost := reports.Table{Heads: []string{"Runs on with a lost device", "Pod", "Node", "Lost"}}
	for _, loss := range t.LostDevices {
		lost.Rows = append(lost.Rows, loss.row(fmt.Sprint(loss.Count, " ", loss.Resource)))
	}
	spared := reports.Table{Heads: []string{"Holds up a drain", "Pod", "Node", "Why"}}
	for _, pod := range t.Spared {
		spared.Rows = append(spared.Rows, pod.row(pod.Message))
	}
	evicted := reports.Table{Heads: []string{"Evicted", "Pod", "From", "At", "Now", "Why"}}
	for _, eviction := range t.Evictions[max(0, len(t.Evictions)-evictionsShown):] {
		why := kueueDetails.ReplaceAllString(eviction.Message, "")
		evicted.Rows = append(evicted.Rows, eviction.row(clock(eviction.Time), fateOf(eviction.Workload, room), why))
	}
	return []reports.Table{lost, spared, evicted}
}

func (p PlacedPod) row(more ...string) []string {
	return append([]string{p.Workload.String(), p.Pod, p.Node}, more...)
}

func (t Troubles) writeOmissions(w io.Writer) error {
	earlier := t.EvictionsInAll - min(len(t.Evictions), evictionsShown)
	if earlier == 0 {
		return nil
	}
	_, err := fmt.Fprintf(w, "Earlier evictions that are not shown: %d\n", earlier)
	return err
}

// fateOf says in a few words how an evicted workload is doing. The capacity does not list the platform's own pods.
func fateOf(ref reports.Ref, room *reports.Capacity) string {
	i := slices.IndexFunc(room.Workloads, func(workload reports.Workload) bool { return workload.Ref == ref })
	if i < 0 && ref.Kind == "Pod" {
		return "gone"
	}
	if i < 0 {
		return "-"
	}
	workload := room.Workloads[i]
	switch {
	case workload.Reason != nil && workload.Running == 0:
		return "waits"
	case workload.Reason != nil:
		return "runs " + workload.Count()
	case workload.Running == 0:
		return "stopped"
	}
	return "runs on " + workload.Where()
}

// WriteList writes a line for each cluster.
func WriteList(w io.Writer, clusters []Cluster) error {
	table := reports.Table{Heads: []string{"Name", "State", "Release", "Started", "Kubeconfig"}}
	for _, c := range clusters {
		started := ""
		if !c.Silent {
			started = c.Started.Local().Format(time.DateTime)
		}
		table.Rows = append(table.Rows, []string{c.Name, c.state(), c.Release, started, c.Kubeconfig})
	}
	return reports.WriteTables(w, table)
}

func (c Cluster) state() string {
	switch {
	case c.Silent:
		return "not answering"
	case !c.IsReady():
		return "starting"
	case c.Detached:
		return "detached"
	}
	return "foreground"
}
