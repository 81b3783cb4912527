package guard

import (
	"context"
	"time"

	"github.com/headroom-scheduler/headroom/internal/node/cgroup"
)

// followLimits reports each container in which the kernel kills for that container's own limit. The
// watch counts those kills too, without knowing whose they were, and its count is passed on only if
// no kill at a container's limit explains it.
func (g *Guard) followLimits(ctx context.Context, limits *cgroup.LimitKills) {
	defer limits.Close()
	var explained time.Time
	for ctx.Err() == nil {
		limits.Wait(longestPoll)
		counted := len(g.unattributed)
		for _, kill := range limits.Look() {
			explained = time.Now()
			g.outbox.post(Event{Time: explained, KernelKills: 1, AtOwnLimit: kill})
		}
		for range counted {
			if e := <-g.unattributed; e.Time.Sub(explained) >= blameWindow {
				g.outbox.post(e)
			}
		}
	}
}
