package backtest

import (
	"bytes"
	_ "embed"
	"fmt"
	"html/template"
	"math"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/headroom-scheduler/headroom/internal/backtest"
)

//go:embed page.html
var pageSource string

// checkPage fails before the simulation rather than after it. A slip such as `--report *.csv` must not cost a trace.
func checkPage(path string) error {
	if ext := strings.ToLower(filepath.Ext(path)); ext != ".html" && ext != ".htm" {
		return fmt.Errorf("--report %s: name a file that ends in .html", path)
	}
	if _, err := os.Stat(filepath.Dir(path)); err != nil {
		return fmt.Errorf("--report: %w", err)
	}
	return nil
}

func (r report) writePage(path string) error {
	var page bytes.Buffer
	err := template.Must(template.New("page").Parse(pageSource)).Execute(&page, r)
	if err == nil {
		err = renameio.WriteFile(path, page.Bytes(), 0o644)
	}
	if err != nil {
		return fmt.Errorf("write the report: %w", err)
	}
	return nil
}

// The size of a plot's area, as page.html has it.
const plotWidth, plotHeight = 440, 200

type plot struct {
	Title          string
	XTicks, YTicks []tick
	Lines          []line
}

type tick struct {
	At    float64
	Label string
}

type line struct{ Policy, Points string }

// Plots are the policies over time.
func (r report) Plots() []plot {
	return []plot{
		r.plot("Memory used, mean of the nodes", "%", func(p backtest.Period) float64 { return 100 * p.Used }),
		r.plot("Memory used, fullest node", "%", func(p backtest.Period) float64 { return 100 * p.Peak }),
		r.plot("Memory allocated, over the physical", "×", func(p backtest.Period) float64 { return p.Allocated }),
		r.plot("Containers evicted so far", "", func(p backtest.Period) float64 { return float64(p.Evicted) }),
	}
}

func (r report) plot(title, unit string, of func(backtest.Period) float64) plot {
	highest := 1.0
	for _, policy := range r.Policies {
		for _, period := range policy.Timeline {
			highest = max(highest, of(period))
		}
	}
	rise := tickStep(highest)
	top := rise * math.Ceil(highest/rise)
	x := func(hours float64) float64 { return plotWidth * hours / r.Setup.Hours }
	y := func(value float64) float64 { return plotHeight * (1 - value/top) }

	p := plot{Title: title, XTicks: ticks(r.Setup.Hours, tickStep(r.Setup.Hours), " h", x), YTicks: ticks(top, rise, unit, y)}
	for _, policy := range r.Policies {
		var points strings.Builder
		for _, period := range policy.Timeline {
			fmt.Fprintf(&points, "%.1f,%.1f ", x(period.EndHours), y(of(period)))
		}
		p.Lines = append(p.Lines, line{policy.Policy, points.String()})
	}
	return p
}

// tickStep is the least of 1, 2 or 5 times a power of ten that covers a range in six steps.
func tickStep(span float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(span/6)))
	for _, digit := range []float64{1, 2, 5} {
		if 6*digit*power >= span {
			return digit * power
		}
	}
	return 10 * power
}

func ticks(span, step float64, unit string, place func(float64) float64) (ticks []tick) {
	for i := range int(span/step+1e-9) + 1 {
		value := float64(i) * step
		ticks = append(ticks, tick{math.Round(place(value)), fmt.Sprintf("%.6g%s", value, unit)})
	}
	return ticks
}
