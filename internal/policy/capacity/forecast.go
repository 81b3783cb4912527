package capacity

import (
	"github.com/headroom-scheduler/headroom/internal/policy"
	"github.com/headroom-scheduler/headroom/internal/policy/forecast"
)

// useForecast puts the forecast in the place of a node's memory usage.
func (d *decider) useForecast(r resource) resource {
	o, t := d.reading.Forecast, forecast.ConfidenceIn(d.reading, d.rules)
	if o == nil {
		d.explain(r, "no running container has a profile, so the thresholds decide")
		return r
	}
	growth := float64(max(0, o.Peak-o.Used))
	d.explain(r, "%s; %s of what is allocated has a profile, and may grow by %s", r.usage(), policy.Percent(forecast.Covered(d.reading)), r.amount(growth))

	// Newcomers may use as much of their requests as those that are here.
	alike := max(r.rules.ChangeRatio, float64(o.Requested)/float64(max(1, o.Peak, o.Used)))
	r.rules = t.Adjust(d.rules).Memory
	r.rules.ChangeRatio = min(r.rules.ChangeRatio, alike)
	// Each step aims well into the band between the thresholds, so that the next is not soon due.
	band := float64(t) * (r.rules.Dropoff - r.rules.Overcommit) * forecast.Usable(d.reading.Conditions)
	r.furtherUp, r.furtherDown, r.forecast = band/2, band, true
	r.notYet = r.distance(r.rules.Dropoff) >= 0
	r.node, r.yarn, r.latent = r.node+growth, r.yarn+growth, r.latent-float64(o.Expected)
	return r
}
