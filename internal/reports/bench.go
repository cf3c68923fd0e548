package reports

import (
	"fmt"
	"io"
	"math"
	"slices"
	"text/tabwriter"
)

// A Bench holds the measurements of one run. A stored result that has one can serve as a baseline.
type Bench struct {
	// Machine describes the host, and MachineID tells it from others of the same make.
	Machine   string `json:"machine"`
	MachineID string `json:"machineID"`
	// Against names the other side, if there is one.
	Against string       `json:"against,omitempty"`
	Notes   []string     `json:"notes,omitempty"`
	Loads   []LoadResult `json:"loads"`
}

// A LoadResult is one kind of work, as each side did it.
type LoadResult struct {
	Name    string       `json:"name"`
	Size    int          `json:"size"`
	Target  *Measurement `json:"target"`
	Against *Measurement `json:"against,omitempty"`
}

// A Measurement is one side's rounds of a load.
type Measurement struct {
	Rounds     []Round `json:"rounds"`
	IdleWrites int     `json:"idleWrites"`
	PeakBytes  uint64  `json:"peakResidentBytes"`
	// Metrics are what controller-runtime's own counters gained during the rounds.
	Metrics map[string]float64 `json:"metrics,omitempty"`
}

// A Round is one change, or one paced batch. Reads and Writes are the target's, until it came to rest.
type Round struct {
	Latencies  []float64 `json:"latenciesMs"`
	Seconds    float64   `json:"seconds"`
	Changes    int       `json:"changes"`
	Reads      int       `json:"reads"`
	Writes     int       `json:"writes"`
	CPUSeconds float64   `json:"cpuSeconds"`
}

func median(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	sorted := slices.Sorted(slices.Values(values))
	lower := sorted[(len(sorted)-1)/2]
	upper := sorted[len(sorted)/2]
	return (lower + upper) / 2
}

func (r Round) medianLatency() float64   { return median(r.Latencies) }
func (r Round) readsPerChange() float64  { return float64(r.Reads) / float64(r.Changes) }
func (r Round) writesPerChange() float64 { return float64(r.Writes) / float64(r.Changes) }

func (m *Measurement) perRound(figure func(Round) float64) (values []float64) {
	for _, round := range m.Rounds {
		values = append(values, figure(round))
	}
	return values
}

// Medians has one latency per round. Rounds are independent, where the latencies within one are not.
func (m *Measurement) Medians() []float64 {
	return m.perRound(Round.medianLatency)
}

// Median is the latency of the middle round, in milliseconds.
func (m *Measurement) Median() float64 { return median(m.Medians()) }

// Reads is the target's reads per change, in the middle round.
func (m *Measurement) Reads() float64 {
	return median(m.perRound(Round.readsPerChange))
}

// Writes is the target's writes per change, in the middle round.
func (m *Measurement) Writes() float64 {
	return median(m.perRound(Round.writesPerChange))
}

// FewestWrites is the writes per change of the round that had the fewest.
func (m *Measurement) FewestWrites() float64 {
	return slices.Min(m.perRound(Round.writesPerChange))
}

// Throughput is the effects seen per second.
func (m *Measurement) Throughput() float64 {
	return median(m.perRound(func(r Round) float64 { return float64(len(r.Latencies)) / r.Seconds }))
}

// CPU is the processor time per round, in milliseconds.
func (m *Measurement) CPU() float64 {
	return median(m.perRound(func(r Round) float64 { return 1000 * r.CPUSeconds }))
}

// PeakMiB is the most resident memory that was seen.
func (m *Measurement) PeakMiB() uint64 { return m.PeakBytes >> 20 }

// Percentile gives a latency and its 95% interval from order statistics, or a dash if there are too few samples for
// the interval. A median is always given.
func (m *Measurement) Percentile(percent int) string {
	var all []float64
	for _, round := range m.Rounds {
		all = append(all, round.Latencies...)
	}
	slices.Sort(all)
	share := float64(percent) / 100
	rank := float64(len(all)) * share
	// The number of samples below a percentile is binomial, and 95% of it lies within 1.96 standard deviations.
	spread := 1.96 * math.Sqrt(rank*(1-share))
	low := int(math.Floor(rank - spread))
	high := int(math.Ceil(rank + spread))
	hasInterval := low >= 1 && high < len(all)
	switch {
	case percent == 50 && hasInterval:
		// Of an even number of samples, the ratio takes the mean of the middle two, and so this must.
		return fmt.Sprintf("%.1f (%.1f to %.1f)", median(all), all[low-1], all[high])
	case percent == 50:
		return fmt.Sprintf("%.1f", median(all))
	case hasInterval:
		return fmt.Sprintf("%.1f (%.1f to %.1f)", all[int(math.Ceil(rank))-1], all[low-1], all[high])
	}
	return "-"
}

// Ratio is the target's median latency over the other side's, or 0 if there is none.
func (l LoadResult) Ratio() float64 {
	if l.Against == nil {
		return 0
	}
	return l.Target.Median() / max(l.Against.Median(), 1e-6)
}

// A Side is a measurement with its label.
type Side struct {
	Label string
	*Measurement
}

// Sides returns the target, and the other side if there is one.
func (l LoadResult) Sides() []Side {
	if l.Against == nil {
		return []Side{{"target", l.Target}}
	}
	return []Side{{"target", l.Target}, {"against", l.Against}}
}

// WriteText writes the figures as a table.
func (b *Bench) WriteText(w io.Writer) {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "LOAD\tSIZE\tSIDE\tP50 MS\tP95 MS\tP99 MS\tPER SECOND\tREADS\tWRITES\tIDLE WRITES\tCPU MS\tPEAK MIB\tRATIO")
	for _, load := range b.Loads {
		for i, m := range load.Sides() {
			ratio := ""
			if i == 0 && load.Against != nil {
				ratio = fmt.Sprintf("%.2fx", load.Ratio())
			}
			fmt.Fprintf(table, "%s\t%d\t%s\t", load.Name, load.Size, m.Label)
			fmt.Fprintf(table, "%s\t%s\t%s\t%.1f\t", m.Percentile(50), m.Percentile(95), m.Percentile(99), m.Throughput())
			fmt.Fprintf(table, "%.1f\t%.1f\t%d\t", m.Reads(), m.Writes(), m.IdleWrites)
			fmt.Fprintf(table, "%.0f\t%d\t%s\n", m.CPU(), m.PeakMiB(), ratio)
		}
	}
	_ = table.Flush()
	if b.Against != "" {
		fmt.Fprintln(w, "Against:", Printable(b.Against))
	}
	for _, note := range b.Notes {
		fmt.Fprintln(w, Printable(note))
	}
}

// files are in Go's benchmark format, one per side, for benchstat.
func (b *Bench) files() []File {
	files := []File{fileOf(benchFile, b.benchmarkText(0))}
	if b.Against != "" {
		files = append(files, fileOf(benchAgainstFile, b.benchmarkText(1)))
	}
	return files
}

// benchmarkText has a line for each round of one side, which is an index into Sides.
func (b *Bench) benchmarkText(side int) []byte {
	text := fmt.Appendf(nil, "pkg: odhsim\ncpu: %s\n", FirstLine(b.Machine))
	for _, load := range b.Loads {
		sides := load.Sides()
		if side >= len(sides) {
			continue
		}
		for _, round := range sides[side].Rounds {
			nanoseconds := 1e6 * round.medianLatency()
			text = fmt.Appendf(text, "BenchmarkLoads/%s/size=%d 1 %.0f ns/op", load.Name, load.Size, nanoseconds)
			text = fmt.Appendf(text, " %.2f reads/op %.2f writes/op\n", round.readsPerChange(), round.writesPerChange())
		}
	}
	return text
}
