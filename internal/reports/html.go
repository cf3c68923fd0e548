package reports

import (
	"embed"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"
)

//go:embed page
var pageFiles embed.FS

var pageFunctions = template.FuncMap{
	"amount":    Amount,
	"counted":   counted[int64],
	"percent":   percent,
	"picture":   pictureOf,
	"firstLine": FirstLine,
	"hasPrefix": strings.HasPrefix,
	"join":      strings.Join,
	"lines":     func(text string) []string { return strings.Split(text, "\n") },
	"outcomes":  func() []Outcome { return Outcomes },
	"plot":      plot,
	"sum":       func(a, b int) int { return a + b },
}

var page = template.Must(template.New("report.html").Funcs(pageFunctions).ParseFS(pageFiles, "page/*"))

// WriteHTML writes a page that needs no other file and no network.
func (r *Result) WriteHTML(w io.Writer) error {
	var text strings.Builder
	name := "report.html"
	if r.Inputs != nil {
		name = "check.html"
	}
	err := page.ExecuteTemplate(&text, name, r)
	if err != nil {
		return fmt.Errorf("filling in the page: %w", err)
	}
	_, err = io.WriteString(w, Printable(text.String()))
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
			i = len(areas)
			areas = append(areas, Area{Name: name, Counts: map[Outcome]int{}})
		}
		areas[i].Counts[c.Outcome]++
	}
	return areas
}

// Listed returns the cases with those that need attention first.
func (r *Result) Listed() []Case {
	others := slices.DeleteFunc(slices.Clone(r.Cases), func(c Case) bool { return c.Outcome.broken() })
	return append(r.Notable(), others...)
}
