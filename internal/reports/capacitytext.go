package reports

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
)

// A Table is a part of a Capacity in rows and columns, which the text, Markdown and HTML forms all show.
type Table struct {
	Heads []string
	Rows  [][]string
}

func (t *Table) add(cells ...string) { t.Rows = append(t.Rows, cells) }

// WorkloadTable has a row for each workload.
func (c *Capacity) WorkloadTable() Table {
	table := Table{Heads: []string{"Workload", "Runs", "Where", "Why the rest do not"}}
	for _, workload := range c.Workloads {
		table.add(workload.Ref.String(), workload.Count(), workload.Where(), workload.Why())
	}
	return table
}

// PoolTable has a row for each resource of each pool.
func (c *Capacity) PoolTable() Table {
	table := Table{Heads: []string{"Pool", "Nodes", "Resource", "Used", "Free", "Total", "Unhealthy"}}
	for _, pool := range c.Pools {
		name := pool.Name
		nodes := pool.nodeCount()
		for _, usage := range pool.Totals {
			amount := func(value int64) string { return Amount(usage.Resource, value) }
			table.add(name, nodes, usage.Resource, amount(usage.Used), amount(usage.Free), amount(usage.Total), unlessZero(usage.Unhealthy))
			name = ""
			nodes = ""
		}
	}
	return table
}

func (p Pool) nodeCount() string {
	unavailable := 0
	for _, node := range p.Nodes {
		if node.Unavailable != "" {
			unavailable++
		}
	}
	if unavailable == 0 {
		return fmt.Sprint(len(p.Nodes))
	}
	return fmt.Sprintf("%d (%d unavailable)", len(p.Nodes), unavailable)
}

func unlessZero(count int64) string {
	if count == 0 {
		return ""
	}
	return fmt.Sprint(count)
}

// QueueTable has a row for each quota of each queue.
func (c *Capacity) QueueTable() Table {
	table := Table{Heads: []string{"Queue", "Admitted", "Waiting", "Flavor", "Resource", "Used", "Quota", "Borrowed"}}
	for _, queue := range c.Queues {
		lead := []string{queue.Title(), fmt.Sprint(queue.Admitted), fmt.Sprint(queue.WaitingPods())}
		if len(queue.Quotas) == 0 {
			table.add(append(lead, "", "", "", "", "")...)
		}
		for _, quota := range queue.Quotas {
			amount := func(value int64) string { return Amount(quota.Resource, value) }
			borrowed := ""
			if quota.Borrowed > 0 {
				borrowed = amount(quota.Borrowed)
			}
			table.add(append(lead, quota.Flavor, quota.Resource, amount(quota.Used), amount(quota.Nominal), borrowed)...)
			lead = []string{"", "", ""}
		}
	}
	return table
}

// Title is the queue's name, with its cohort, and a word if it is inactive.
func (q Queue) Title() string {
	title := q.Name
	if q.Cohort != "" {
		title += " (cohort " + q.Cohort + ")"
	}
	if q.Inactive != "" {
		title += " (inactive)"
	}
	return title
}

// LineTable has a row for each workload that waits in a queue, in Kueue's order.
func (c *Capacity) LineTable() Table {
	table := Table{Heads: []string{"Queue", "Place", "Waiting workload", "Pods", "Priority"}}
	for _, queue := range c.Queues {
		for i, waiter := range queue.Waiting {
			table.add(queue.Name, fmt.Sprint(i+1), waiter.Workload.String(), fmt.Sprint(waiter.Pods), fmt.Sprint(waiter.Priority))
		}
	}
	return table
}

// WriteText writes the workloads, and then the totals.
func (c *Capacity) WriteText(w io.Writer) error {
	return WriteTables(w, c.WorkloadTable(), c.PoolTable(), c.QueueTable(), c.LineTable())
}

// WriteTables leaves out the tables that have no rows.
func WriteTables(w io.Writer, tables ...Table) error {
	var texts []string
	for _, table := range tables {
		if len(table.Rows) > 0 {
			texts = append(texts, table.text())
		}
	}
	_, err := io.WriteString(w, Printable(strings.Join(texts, "\n")))
	return err
}

// oneCell keeps a user's text from starting a column or a row of its own.
var oneCell = strings.NewReplacer("\t", " ", "\n", " ", "\v", " ", "\f", " ")

func (t Table) text() string {
	var aligned strings.Builder
	columns := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	fmt.Fprintln(columns, strings.ToUpper(strings.Join(t.Heads, "\t")))
	for _, row := range t.Rows {
		var cells []string
		for _, cell := range row {
			cells = append(cells, oneCell.Replace(cell))
		}
		fmt.Fprintln(columns, strings.Join(cells, "\t"))
	}
	// A strings.Builder cannot fail.
	_ = columns.Flush()
	var text strings.Builder
	for line := range strings.Lines(aligned.String()) {
		text.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
	return text.String()
}
