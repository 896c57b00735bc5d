package console

import (
	"fmt"
	"strconv"
	"time"

	"github.com/paidonce/paidonce/shared/app/totals"
	"github.com/paidonce/paidonce/shared/domain/ledger"
)

// The plot's top and base, in pixels. Widths are percentages, so the chart stretches and its text does not.
const plotTop, plotBase = 10, 180

// chart is stacked bars of payments by day and outcome.
type chart struct {
	Series  []series
	Columns []column
	Ticks   []tick
	Total   int
	// BehindSince is as in totals.Activity.
	BehindSince time.Time
}

type series struct {
	Class, Label string
	Total        int
}

type column struct {
	Date             time.Time
	X, Middle, Width string
	// Counted is false for a day that counting has not reached.
	Counted, Labelled bool
	Bars              []bar
}

type bar struct {
	series
	Count     int
	Y, Height float64
}

type tick struct {
	Label string
	Y     float64
}

func chartOf(a totals.Activity) chart {
	c := chart{BehindSince: a.BehindSince, Series: []series{
		ledger.OutcomeAccepted:  {Class: "accepted", Label: "Accepted"},
		ledger.OutcomeUndecided: {Class: "held", Label: "Undecided"},
		ledger.OutcomeRefunded:  {Class: "refunded", Label: "Refunded"},
		ledger.OutcomeSetAside:  {Class: "other", Label: "Set aside"},
	}}
	percent := func(slots float64) string { return fmt.Sprintf("%.2f%%", 100*slots/float64(len(a.Days))) }
	tallest := 0
	for i, day := range a.Days {
		col := column{
			Date: day.Date, X: percent(float64(i) + 0.19), Middle: percent(float64(i) + 0.5), Width: percent(0.62),
			Counted: day.Counted, Labelled: (len(a.Days)-1-i)%3 == 0,
		}
		for outcome, n := range day.Counts {
			col.Bars = append(col.Bars, bar{series: c.Series[outcome], Count: n})
			c.Series[outcome].Total += n
		}
		c.Columns = append(c.Columns, col)
		c.Total += day.Counts.Sum()
		tallest = max(tallest, day.Counts.Sum())
	}
	c.scaleTo(tallest)
	return c
}

// scaleTo places the axis's ticks and stacks the bars, so that a column of the given count fits in the plot.
func (c *chart) scaleTo(tallest int) {
	step := tickStep(tallest)
	steps := max(1, (tallest+step-1)/step)
	unit := float64(plotBase-plotTop) / float64(steps*step)
	for i := range steps + 1 {
		c.Ticks = append(c.Ticks, tick{tickLabel(i*step, step), plotBase - float64(i*step)*unit})
	}
	for _, col := range c.Columns {
		y := float64(plotBase)
		for i := range col.Bars {
			b := &col.Bars[i]
			b.Height = float64(b.Count) * unit
			y -= b.Height
			b.Y = y
		}
	}
}

// tickLabel shortens a large value, so that it fits beside the plot.
func tickLabel(value, step int) string {
	switch {
	case value == 0 || step < 1000:
		return strconv.Itoa(value)
	case step < 1_000_000:
		return strconv.Itoa(value/1000) + "k"
	default:
		return strconv.Itoa(value/1_000_000) + "M"
	}
}

// tickStep is the least of 1, 2, 5, 10, 20, ... that reaches a value in four steps.
func tickStep(value int) int {
	for scale := 1; ; scale *= 10 {
		for _, step := range []int{scale, 2 * scale, 5 * scale} {
			if 4*step >= value {
				return step
			}
		}
	}
}
