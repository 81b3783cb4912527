package preempted

import (
	"slices"
	"time"
)

const (
	// exitDelay is how long after YARN has counted a preemption its victim may still be listed on the node.
	exitDelay = 30 * time.Second
	maxCounts = 1024
)

// counts are YARN's counts of preemptions, as the watcher has read them. An application's facts are read only
// once, so without these an old preemption would be blamed on each container that leaves later.
type counts []count

type count struct {
	app       string
	preempted int
	readAt    time.Time
}

func (c *counts) add(app string, preempted int, now time.Time) {
	known := slices.ContainsFunc(*c, func(old count) bool { return old.app == app && old.preempted >= preempted })
	if preempted > 0 && !known {
		*c = append((*c)[max(0, len(*c)+1-maxCounts):], count{app, preempted, now})
	}
}

// before returns how many of an application's preemptions are too old to have ended a container that left at some time.
func (c *counts) before(app string, left time.Time) (preempted int) {
	for _, old := range *c {
		if old.app == app && left.Sub(old.readAt) >= exitDelay {
			preempted = max(preempted, old.preempted)
		}
	}
	return preempted
}
