package forecast

import (
	"math"

	"github.com/headroom-scheduler/headroom/internal/policy"
)

const (
	// minHistories is how many earlier containers a trend takes.
	minHistories = 5
	// stiffness keeps a slope from being read into shares that hardly differ. It is in squared shares.
	stiffness = 0.01
)

// Fit returns the trend at a step of age, or nil if too few histories were that long.
func Fit(histories []UsageHistory, step int) *policy.Trend {
	reached := make([]UsageHistory, 0, MaxHistories)
	for _, l := range histories {
		if len(l.Shares) > step {
			reached = append(reached, l)
		}
	}
	if len(reached) < minHistories {
		return nil
	}
	var t policy.Trend
	for i, lead := range policy.Leads {
		t[i] = fitEstimate(reached, step, stepAges[step]+lead)
	}
	return &t
}

// fitEstimate regresses growth on the share now. A container that is above its peers may be
// expected to stay so or to fall back among them, but never to run away or to pass them.
func fitEstimate(histories []UsageHistory, step int, age float64) policy.Estimate {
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
	p := policy.Estimate{Survival: float64(survivors+1) / float64(len(histories)+1), Slope: 1}
	if n == 0 {
		return p
	}
	xx, xy, yy = xx-x*x/n, xy-x*y/n, yy-y*y/n
	pull := min(0, max(-1, xy/(xx+stiffness)))
	p.Base, p.Slope = (y-pull*x)/n, 1+pull
	p.Spread = math.Sqrt(max(0, yy-2*pull*xy+pull*pull*xx) / max(1, n-1) * (1 + 1/n))
	return p
}
