package fleet

import (
	"time"

	"github.com/headroom-scheduler/headroom/internal/wire/fleetwire"
)

// StopSpread is the time over which a fleet's agents give their extra capacity back for a stop: 250 a second.
func StopSpread(r fleetwire.Limits) time.Duration { return time.Duration(r.Nodes) * time.Second / 250 }

// ReportSpread is the time over which they report any other change of the fleet's limits: 20 a second.
func ReportSpread(r fleetwire.Limits) time.Duration { return time.Duration(r.Nodes) * time.Second / 20 }
