package reports

import (
	"fmt"
	"math"
)

// A chart places each round's latency on one logarithmic axis, which starts at 1 ms. Each load has a row.
type chart struct {
	Height int
	Ticks  []mark
	Rows   []mark
	Dots   []mark
}

// A mark is a labelled point of a chart.
type mark struct {
	X, Y  int
	Label string
}

// The chart's layout, in the units of its SVG.
const (
	axisLeft     = 110
	axisWidth    = 620
	footerHeight = 24
	rowHeight    = 34
	// rowLabelTop is the distance from the top of a row to its label, and sideSpacing that to each next line of dots.
	rowLabelTop = 21
	sideSpacing = 11
)

func plot(b *Bench) chart {
	decades := axisDecades(b)
	position := func(ms float64) int {
		power := math.Log10(max(ms, 1))
		return axisLeft + int(axisWidth*power/decades)
	}
	rowsHeight := rowHeight * len(b.Loads)
	c := chart{Height: rowsHeight + footerHeight}
	for power := range int(decades) + 1 {
		ms := math.Pow10(power)
		label := fmt.Sprintf("%g ms", ms)
		if ms >= 1000 {
			label = fmt.Sprintf("%g s", ms/1000)
		}
		c.Ticks = append(c.Ticks, mark{X: position(ms), Y: rowsHeight + 2, Label: label})
	}
	for row, load := range b.Loads {
		top := row * rowHeight
		c.Rows = append(c.Rows, mark{Y: top + rowLabelTop, Label: load.Name})
		for i, side := range load.Sides() {
			for _, ms := range side.Medians() {
				c.Dots = append(c.Dots, mark{X: position(ms), Y: top + (i+1)*sideSpacing, Label: side.Label})
			}
		}
	}
	return c
}

// axisDecades is how many powers of ten the axis needs for the slowest round: at least 1, and at most 9.
func axisDecades(b *Bench) float64 {
	decades := 1.0
	for _, load := range b.Loads {
		for _, side := range load.Sides() {
			for _, ms := range side.Medians() {
				power := math.Log10(min(ms, 1e9))
				decades = max(decades, math.Ceil(power))
			}
		}
	}
	return decades
}
