package policy

import "math"

// leads are the seconds ahead for which usage is forecast.
var leads = [...]float64{30, 120, 480, 1920}

const (
	// minHistories is how many earlier containers a trend takes.
	minHistories = 5
	// stiffness keeps a slope from being read into shares that hardly differ. It is in squared shares.
	stiffness = 0.01
)

// Trend is what became of a job's earlier containers after one age, at each lead.
type Trend [len(leads)]Estimate

// Estimate is a container's usage some time ahead, as a share of its request.
type Estimate struct {
	// Survival is the chance that it is still running.
	Survival float64 `json:"survival"`
	// If so, it uses Base + Slope × its share now, with the standard deviation Spread.
	Base   float64 `json:"base"`
	Slope  float64 `json:"slope"`
	Spread float64 `json:"spread"`
}

// Fit returns the trend at a step of age, or nil if too few lives were that long.
func Fit(histories []UsageHistory, step int) *Trend {
	reached := make([]UsageHistory, 0, MaxHistories)
	for _, l := range histories {
		if len(l.Shares) > step {
			reached = append(reached, l)
		}
	}
	if len(reached) < minHistories {
		return nil
	}
	var t Trend
	for i, lead := range leads {
		t[i] = fitEstimate(reached, step, stepAges[step]+lead)
	}
	return &t
}

// fitEstimate regresses growth on the share now. A container that is above its peers may be
// expected to stay so or to fall back among them, but never to run away or to pass them.
func fitEstimate(histories []UsageHistory, step int, age float64) Estimate {
	var n, x, y, xx, xy, yy float64 // sums of share and growth
	later, survivors := max(step+1, int(math.Round(position(age)))), 0
	for _, l := range histories {
		if l.Seconds >= age {
			survivors++
		}
		if later < len(l.Shares) {
			share := float64(l.Shares[step])
			growth := float64(l.Shares[later]) - share
			n, x, y, xx, xy, yy = n+1, x+share, y+growth, xx+share*share, xy+share*growth, yy+growth*growth
		}
	}
	// One more survivor than was seen, so that no end is certain.
	p := Estimate{Survival: float64(survivors+1) / float64(len(histories)+1), Slope: 1}
	if n == 0 {
		return p
	}
	xx, xy, yy = xx-x*x/n, xy-x*y/n, yy-y*y/n
	pull := min(0, max(-1, xy/(xx+stiffness)))
	p.Base, p.Slope = (y-pull*x)/n, 1+pull
	p.Spread = math.Sqrt(max(0, yy-2*pull*xy+pull*pull*xx) / max(1, n-1) * (1 + 1/n))
	return p
}
