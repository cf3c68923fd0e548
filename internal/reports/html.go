package reports

import (
	"embed"
	"fmt"
	"html/template"
	"io"
	"math"
	"slices"
	"strings"
)

//go:embed page
var pageFiles embed.FS

var page = template.Must(template.New("report.html").Funcs(template.FuncMap{
	"join": strings.Join, "firstLine": FirstLine, "plot": plot, "outcomes": func() []Outcome { return Outcomes },
	"lines": func(text string) []string { return strings.Split(text, "\n") }, "hasPrefix": strings.HasPrefix,
}).ParseFS(pageFiles, "page/*"))

// WriteHTML writes a page that needs no other file and no network.
func (r *Result) WriteHTML(w io.Writer) error {
	var text strings.Builder
	err := page.Execute(&text, r)
	if err == nil {
		_, err = io.WriteString(w, Printable(text.String()))
	}
	return err
}

// An Area is one row of the matrix of a run that has no certificate.
type Area struct {
	Name   string
	Counts map[Outcome]int
}

// Areas groups the built-in scenarios by their first tag, which is their profile, and other cases by suite.
func (r *Result) Areas() (areas []Area) {
	for _, c := range r.Cases {
		name := c.Suite
		if strings.HasPrefix(c.File, "builtin:") && len(c.Tags) > 0 {
			name = strings.TrimPrefix(c.Tags[0], "@")
		}
		i := slices.IndexFunc(areas, func(area Area) bool { return area.Name == name })
		if i < 0 {
			i, areas = len(areas), append(areas, Area{name, map[Outcome]int{}})
		}
		areas[i].Counts[c.Outcome]++
	}
	return areas
}

// Listed returns the cases with those that need attention first.
func (r *Result) Listed() []Case {
	return append(r.Notable(), slices.DeleteFunc(slices.Clone(r.Cases), func(c Case) bool { return c.Outcome.broken() })...)
}

// A chart places each round's latency on one logarithmic axis.
type chart struct {
	Height int
	Ticks  []mark
	Rows   []mark
	Dots   []mark
}

type mark struct {
	X, Y  int
	Label string
}

func plot(b *Bench) (c chart) {
	const left, width, rowHeight = 110, 620, 34
	low, high := 0.0, 1.0
	for _, load := range b.Loads {
		for _, side := range load.Sides() {
			for _, ms := range side.Medians() {
				high = max(high, math.Ceil(math.Log10(min(ms, 1e9))))
			}
		}
	}
	x := func(ms float64) int { return left + int(width*(math.Log10(max(ms, 1))-low)/(high-low)) }
	c.Height = rowHeight*len(b.Loads) + 24
	for power := low; power <= high; power++ {
		label := fmt.Sprintf("%g ms", math.Pow(10, power))
		if power >= 3 {
			label = fmt.Sprintf("%g s", math.Pow(10, power-3))
		}
		c.Ticks = append(c.Ticks, mark{x(math.Pow(10, power)), c.Height - 22, label})
	}
	for i, load := range b.Loads {
		c.Rows = append(c.Rows, mark{0, i*rowHeight + 21, load.Name})
		for j, side := range load.Sides() {
			for _, ms := range side.Medians() {
				c.Dots = append(c.Dots, mark{x(ms), i*rowHeight + 11 + 11*j, side.Label})
			}
		}
	}
	return c
}
