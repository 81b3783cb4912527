// Package chart lays values out over time, as coordinates for an SVG template. It writes no markup.
package chart

import (
	"fmt"
	"math"
	"strings"
	"time"
)

const (
	width       = 1100
	marginLeft  = 64
	marginRight = 84
	// The top margin holds the marks.
	marginTop    = 30
	marginBottom = 26
	// maxGap is the longest silence that a line is drawn across.
	maxGap = 10 * time.Second
	// labelHeight keeps two levels' labels apart.
	labelHeight = 13
)

// Point is a value at a time.
type Point struct {
	Time  time.Time
	Value float64
}

// Chart is a plot of the values from zero up.
type Chart struct {
	Width, Height            float64
	Left, Right, Top, Bottom float64
	Times, Values            []Tick
	Levels                   []Tick
	Lines                    []Line
	Marks                    []Mark

	from, to time.Time
	ceiling  float64
}

// Tick is a place on an axis. LabelAt differs from At only where labels would overlap.
type Tick struct {
	At, LabelAt float64
	Label       string
}

// Line is a series, as SVG paths: its outline, and the area under it.
type Line struct{ Name, Path, Area string }

// Mark is something that happened.
type Mark struct {
	X                   float64
	Kind, Title, Anchor string
}

// New returns an empty chart with room for the peak.
func New(height float64, from, to time.Time, peak float64, unit string) *Chart {
	if !to.After(from) {
		from = to.Add(-time.Second)
	}
	step := roundStep(peak / 5)
	c := &Chart{
		Width: width, Height: height, Left: marginLeft, Right: width - marginRight, Top: marginTop, Bottom: height - marginBottom,
		from: from, to: to, ceiling: step * max(1, math.Ceil(peak/step)),
	}
	for i := 0.0; i*step <= c.ceiling+step/2; i++ {
		c.Values = append(c.Values, Tick{At: c.y(i * step), Label: fmt.Sprintf("%.6g%s", i*step, unit)})
	}
	every, layout := timeStep(to.Sub(from))
	for t := from.Truncate(every).Add(every); !t.After(to); t = t.Add(every) {
		c.Times = append(c.Times, Tick{At: c.x(t), Label: t.UTC().Format(layout)})
	}
	return c
}

// roundStep rounds up to 1, 2 or 5 times a power of ten.
func roundStep(least float64) float64 {
	if least <= 0 {
		return 1
	}
	power := math.Pow(10, math.Floor(math.Log10(least)))
	for _, factor := range []float64{1, 2, 5} {
		if factor*power >= least {
			return factor * power
		}
	}
	return 10 * power
}

func timeStep(span time.Duration) (every time.Duration, layout string) {
	const most = 10
	for _, every := range []time.Duration{time.Second, 5 * time.Second, 15 * time.Second, 30 * time.Second} {
		if span <= most*every {
			return every, time.TimeOnly
		}
	}
	return (span / most).Truncate(time.Minute) + time.Minute, "15:04"
}

func (c *Chart) x(t time.Time) float64 {
	return tenths(c.Left + (c.Right-c.Left)*t.Sub(c.from).Seconds()/c.to.Sub(c.from).Seconds())
}

func (c *Chart) y(value float64) float64 {
	return tenths(c.Bottom - (c.Bottom-c.Top)*min(max(value/c.ceiling, 0), 1))
}

func tenths(x float64) float64 { return math.Round(10*x) / 10 }

// Line adds a series, oldest first. It is broken where points are missing: unknown is not idle.
func (c *Chart) Line(name string, points []Point) {
	var path, area strings.Builder
	for len(points) > 0 {
		n := 1
		for n < len(points) && points[n].Time.Sub(points[n-1].Time) <= maxGap {
			n++
		}
		var run strings.Builder
		for _, p := range points[:n] {
			fmt.Fprintf(&run, " %g,%g", c.x(p.Time), c.y(p.Value))
		}
		fmt.Fprintf(&path, "M%s h0", &run) // h0 makes a dot of a lone point
		fmt.Fprintf(&area, "M %g,%g%s V%g Z", c.x(points[0].Time), c.Bottom, &run, c.Bottom)
		points = points[n:]
	}
	c.Lines = append(c.Lines, Line{name, path.String(), area.String()})
}

// Level adds a labelled rule, unless the value is zero. Add the higher ones first.
func (c *Chart) Level(label string, value float64) {
	if value <= 0 {
		return
	}
	level := Tick{At: c.y(value), LabelAt: c.y(value), Label: label}
	if n := len(c.Levels); n > 0 && math.Abs(level.At-c.Levels[n-1].LabelAt) < labelHeight {
		level.LabelAt = c.Levels[n-1].LabelAt + labelHeight
	}
	c.Levels = append(c.Levels, level)
}

// Mark adds a mark, if its time is on the chart.
func (c *Chart) Mark(t time.Time, m Mark) {
	if !t.Before(c.from) && !t.After(c.to) {
		m.X = c.x(t)
		c.Marks = append(c.Marks, m)
	}
}
