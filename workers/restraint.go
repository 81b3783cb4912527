package workers

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/headroom-scheduler/headroom/activities"
	"github.com/headroom-scheduler/headroom/internal/daemon"
	"github.com/headroom-scheduler/headroom/internal/wire"
)

const restraintInterval = 2 * time.Second

// relayRestraint keeps reading what holds the fleet back, and passes it on to the agents, the log and the metrics.
func relayRestraint(ctx context.Context, d *daemon.Daemon, plane *activities.ControlPlane, cluster string) {
	restrained := promauto.With(d.Metrics).NewGaugeVec(prometheus.GaugeOpts{
		Name: "headroom_fleet_restrained", Help: "1 while the fleet is held back by the emergency stop, a freeze, or max_closed.",
	}, []string{"by"})
	held := map[string]bool{}
	announce := func(by string, holds bool, what string, pause *wire.Pause) {
		switch log := d.Log.With("by", by); {
		case holds && !held[by] && pause != nil:
			log.Error(what, "reason", pause.Reason, "since", pause.Since)
		case holds && !held[by]:
			log.Warn(what)
		case !holds && held[by]:
			log.Info("the fleet is no longer held back")
		}
		if held[by] = holds; holds {
			restrained.WithLabelValues(by).Set(1)
		} else {
			restrained.WithLabelValues(by).Set(0)
		}
	}

	failing := false
	for tick := time.Tick(restraintInterval); ; {
		reading, cancel := context.WithTimeout(ctx, keepInterval)
		r, err := plane.ReadRestraint(reading)
		cancel()
		if err == nil {
			// Agents that miss it hear from their workflows, and the sweep logs that Redis is down.
			_ = d.Cache.Announce(ctx, cluster, r)
			announce("stop", r.Stop != nil, "the emergency stop is on", r.Stop)
			announce("freeze", r.Freeze != nil, "growth is frozen across the fleet", r.Freeze)
			announce("max_closed", r.MaxClosedReached, "automatic taints have closed as many nodes as they may", nil)
		} else if !failing && ctx.Err() == nil {
			d.Log.Warn("cannot read the fleet's restraint, without which no node grows; will keep trying", "error", err)
		}
		failing = err != nil
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
	}
}
