package main

import (
	"fmt"
	"slices"
	"strings"
)

const tableHeading = "| Row | Measure | First release | Today | Ratio | Target | Outcome |\n|---|---|---|---|---|---|---|\n"

// A comparison is one line of the table.
type comparison struct {
	measure string
	// unit is the format of one figure.
	unit            string
	released, today float64
	// stock is the figure of the other program that the ratio is taken to. Without one, it is taken to the first release.
	stock float64
	// One of these is the ratio's target.
	atMost, atLeast float64
}

// String returns the cells after the row's name.
func (c comparison) String() string {
	measure := c.measure
	ratio := c.today / c.released
	if c.stock != 0 {
		measure += ", which takes " + fmt.Sprintf(c.unit, c.stock)
		ratio = c.today / c.stock
	}
	target := fmt.Sprint("at most ", c.atMost)
	isMet := ratio <= c.atMost
	if c.atLeast != 0 {
		target = fmt.Sprint("at least ", c.atLeast)
		isMet = ratio >= c.atLeast
	}
	outcome := "missed"
	if isMet {
		outcome = "met"
	}
	cells := []string{measure, fmt.Sprintf(c.unit, c.released), fmt.Sprintf(c.unit, c.today), fmt.Sprintf("%.2f", ratio), target, outcome}
	return strings.Join(cells, " | ")
}

// median takes an odd number of figures.
func median(figures []float64) float64 { return slices.Sorted(slices.Values(figures))[len(figures)/2] }
