package policy

import (
	"time"

	"github.com/headroom-scheduler/headroom/internal/wire"
)

// StopSpread is the time over which a fleet's agents give their extra capacity back for a stop: 250 a second.
func StopSpread(r wire.Limits) time.Duration { return time.Duration(r.Nodes) * time.Second / 250 }

// ReportSpread is the time over which they report any other change that the restraint brings: 20 a second.
func ReportSpread(r wire.Limits) time.Duration { return time.Duration(r.Nodes) * time.Second / 20 }
