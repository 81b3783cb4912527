package rollout

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/headroom-scheduler/headroom/internal/policy"
	"github.com/headroom-scheduler/headroom/internal/wire/rolloutwire"
	"github.com/headroom-scheduler/headroom/internal/wire/totalswire"
)

// A unit is what a rollout takes in whole: a bucket of jobs, or a node. One job may run every five
// minutes and fail each time, so the units are the independent draws, and not the jobs.
type unit struct {
	now totalswire.Sample
	// before is zero unless the unit is held against its own past.
	before totalswire.Sample
}

// side sums up the units of the treated, or of the others.
type side struct {
	units       int
	now, before totalswire.Sample
	// variance is that of the change from before to now, as the units' scatter shows it.
	variance float64
}

func mean(s totalswire.Sample) float64 { return policy.Quotient(s.Sum, s.N) }

func sideOf(m rolloutwire.Measure, units []unit) (s side) {
	for _, u := range units {
		if s.now, s.before = s.now.Plus(u.now), s.before.Plus(u.before); u.now.N > 0 {
			s.units++
		}
	}
	// A unit's pull is how far the mean would move without it. So one that is most of its side is not taken for a trend.
	pull := func(part, whole totalswire.Sample) float64 {
		return policy.Quotient(part.Sum-part.N*mean(whole), whole.N-part.N)
	}
	scatter := func(growth float64) (sum float64) {
		for _, u := range units {
			sum += math.Pow(pull(u.now, s.now)-growth*pull(u.before, s.before), 2)
		}
		return sum
	}
	// A change may add to each unit's rate, or multiply it. Neither is chance.
	if s.variance = scatter(1); m.IsRate() && s.before.Sum > 0 {
		s.variance = min(s.variance, scatter(mean(s.now)/mean(s.before)))
	}
	return s
}

// tolerance is how much worse a measure may get: a share or, if that is more, an allowance for rare events.
type tolerance struct{ share, allowance float64 }

func toleranceOf(m rolloutwire.Measure, plan rolloutwire.RolloutPlan) tolerance {
	allowances := map[rolloutwire.Measure]float64{rolloutwire.Failures: 0.005, rolloutwire.OOMFailures: 0.005, rolloutwire.EvictionRate: 0.01, rolloutwire.KernelKills: 0.001}
	return tolerance{cmp.Or(plan.Tolerance[m], DefaultTolerance), allowances[m]}
}

// DefaultTolerance is how much worse each measure may get, unless a plan says otherwise.
const DefaultTolerance = 0.25

// minEvents is the fewest failures or kills that can be clear harm. With fewer the test's approximation is poor.
const minEvents = 5

// compare tests whether the treated do worse, and returns false if there is nothing to
// compare. They are expected to change as the others did or, without others, to stay as they were.
func compare(m rolloutwire.Measure, treatedUnits, otherUnits []unit, t tolerance, alpha float64) (rolloutwire.Comparison, bool) {
	treated, others := sideOf(m, treatedUnits), sideOf(m, otherUnits)
	if treated.now.N == 0 || others.now.N == 0 && treated.before.N == 0 {
		return rolloutwire.Comparison{}, false
	}
	observed, expected := mean(treated.now), mean(others.now)
	switch {
	case others.now.N == 0:
		// Days differ, and no other side shows by how much.
		expected, t = mean(treated.before), tolerance{2 * t.share, 2 * t.allowance}
	case treated.before.N > 0 && others.before.N > 0:
		expected += mean(treated.before) - mean(others.before)
	}

	// A few treated units may be alike by chance. Without harm they would scatter as the others do.
	variance := max(treated.variance, others.variance*others.now.N/treated.now.N) + others.variance
	limit, unfold := expected+math.Log1p(t.share), math.Exp
	if m.IsRate() {
		expected = max(0, expected)
		limit, unfold = expected+max(t.share*expected, t.allowance), func(rate float64) float64 { return rate }
		// Units cannot scatter less than chance alone would make them.
		variance = max(variance, limit*max(0, 1-limit)*(1/treated.now.N+1/cmp.Or(others.now.N, treated.before.N)))
	}

	// With no others, a bad day for all looks like harm, and only the tolerance allows for that.
	harmless := expected
	if others.now.N == 0 {
		harmless = limit
	}
	c := rolloutwire.Comparison{Measure: m, Treated: unfold(observed), Expected: unfold(expected), Limit: unfold(limit), P: 1, Result: rolloutwire.Pass}
	if freedom := treated.units - 1 + max(0, others.units-1); freedom > 0 && variance > 0 {
		c.P = distuv.StudentsT{Sigma: math.Sqrt(variance), Nu: float64(freedom)}.Survival(observed - harmless)
	}
	switch {
	case observed <= limit:
	case c.P < alpha && (!m.IsRate() || treated.now.Sum >= minEvents):
		c.Result = rolloutwire.Harm
	default:
		c.Result = rolloutwire.Wait
	}
	return c, true
}
