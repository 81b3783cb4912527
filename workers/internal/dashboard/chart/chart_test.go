package chart_test

import (
	"strings"
	"testing"
	"time"

	"github.com/headroom-scheduler/headroom/workers/internal/dashboard/chart"
)

var noon = time.Date(2026, 1, 31, 12, 0, 0, 0, time.UTC)

func TestAxesAreRoundAndHoldThePeak(t *testing.T) {
	c := chart.New(300, noon, noon.Add(10*time.Minute), 384, " GiB")
	if top := c.Values[len(c.Values)-1]; top.Label != "400 GiB" || top.At != c.Top || c.Values[0].At != c.Bottom {
		t.Errorf("the values are %+v", c.Values)
	}
	if last := c.Times[len(c.Times)-1]; last.Label != "12:10" || last.At != c.Right {
		t.Errorf("the times are %+v", c.Times)
	}
}

func TestALineBreaksWhereSamplesAreMissing(t *testing.T) {
	c := chart.New(300, noon, noon.Add(time.Minute), 1, "")
	c.Line("used", []chart.Point{{noon, 1}, {noon.Add(time.Second), 1}, {noon.Add(time.Minute), 1}})
	if path := c.Lines[0].Path; strings.Count(path, "M") != 2 {
		t.Errorf("the path is %s", path)
	}
}

func TestOneIdleSampleCanBeDrawn(t *testing.T) {
	c := chart.New(300, noon, noon, 0, "")
	c.Line("used", []chart.Point{{noon, 0}})
	if path := c.Lines[0].Path; path != "M 1016,274 h0" {
		t.Errorf("the path is %s", path)
	}
}

func TestMarksOutsideTheChartAreLeftOut(t *testing.T) {
	c := chart.New(300, noon, noon.Add(time.Minute), 1, "")
	for _, after := range []time.Duration{-time.Second, 30 * time.Second, time.Hour} {
		c.Mark(noon.Add(after), chart.Mark{})
	}
	if len(c.Marks) != 1 || c.Marks[0].X != (c.Left+c.Right)/2 {
		t.Errorf("the marks are %+v", c.Marks)
	}
}
