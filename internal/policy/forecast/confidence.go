// Package forecast predicts the memory of running containers from earlier containers of the same jobs.
package forecast

import (
	"cmp"

	"github.com/headroom-scheduler/headroom/internal/policy"
	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
	"github.com/headroom-scheduler/headroom/internal/wire/policywire"
)

// The forecast policy is the threshold policy, applied to what memory is about to be used. It may
// run a node fuller, but only as far as it knows the node's containers. With none known, the two are the same.

// The forecast raises the eviction threshold by this share of the node, but leaves the stages room before ExtremeKill.
const (
	evictionDelay = 0.025
	beforeExtreme = 0.005
)

// Confidence is how far a node goes from the threshold policy's rules to the forecast's, from 0 to 1.
type Confidence float64

// Covered is the share of a node's allocated memory that has a forecast.
func Covered(r capacitywire.Reading) float64 {
	if r.Forecast == nil {
		return 0
	}
	return float64(r.Forecast.Requested) / float64(max(1, r.Allocated.Memory, r.Forecast.Requested))
}

// ConfidenceIn is less where one container is much of the node. YARN fills the place of one that ends
// before any decision can, and nothing says what the newcomer will use of it.
func ConfidenceIn(r capacitywire.Reading, rules policywire.Rules) Confidence {
	if rules.Sizing != policywire.ByForecast {
		return 0
	}
	spare, largest := (1-rules.Forecast.Dropoff)*Usable(r.Conditions), float64(max(1, r.Largest.Memory))
	return Confidence(Covered(r) * min(1, max(0, 2*spare/largest-1)))
}

// Usable is the memory that containers could fill, in MiB.
func Usable(c capacitywire.Conditions) float64 {
	return float64(min(c.Physical.Memory, cmp.Or(c.YARNLimit, c.Physical.Memory)))
}

func (t Confidence) between(from, to float64) float64 {
	return from + float64(t)*(to-from)
}

// Adjust moves the rules for memory towards the forecast's. A node that is closed ahead
// of its peak mostly rides the peak out, so eviction waits for longer too.
func (t Confidence) Adjust(rules policywire.Rules) policywire.Rules {
	if t == 0 {
		return rules
	}
	l, to, m := policy.LevelsOf(rules), rules.Forecast, &rules.Memory
	// Its thresholds follow a lowered eviction threshold down.
	lowered := min(1, l.Evict/to.Dropoff)
	m.Overcommit, m.Dropoff = t.between(m.Overcommit, lowered*to.Overcommit), t.between(m.Dropoff, lowered*to.Dropoff)
	m.ChangeRatio = t.between(m.ChangeRatio, to.ChangeRatio)
	rules.Eviction.Threshold = t.between(l.Evict, max(l.Evict, min(l.Evict+evictionDelay, l.Extreme-beforeExtreme)))
	return rules
}
