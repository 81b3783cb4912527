package agent

import (
	"math/rand/v2"
	"time"

	"github.com/headroom-scheduler/headroom/internal/policy/capacity"
	"github.com/headroom-scheduler/headroom/internal/wire/evictionwire"
	"github.com/headroom-scheduler/headroom/nodeagent/internal/observe"
)

const (
	// Renewals are most of what a fleet asks of Temporal. Half a lease leaves time for several more tries.
	renewalsPerLease = 2
	// resourceManagerInterval is the pace of reading a node about which nothing is in doubt.
	// The NodeManager is told of every resize, so it is watched instead.
	resourceManagerInterval = time.Minute

	// followingInterval is the pace for a node that is under its allocation where YARN preempts. Whether
	// the cluster can spare that must be known sooner than YARN's 15 s between choosing a victim and killing it.
	followingInterval = 8 * time.Second

	// Thousands of agents share whatever is failing, so only what keeps a node safe is retried briskly.
	minBackoff       = 2 * time.Second
	maxUrgentBackoff = 20 * time.Second
	maxBackoff       = 3 * time.Minute
)

// reliefBackoff is the longest wait between reports of a shortage that evictions do not end.
var reliefBackoff = map[evictionwire.Shortage]time.Duration{evictionwire.ShortOfMemory: maxUrgentBackoff, evictionwire.ShortOfDisk: maxBackoff}

// pace is when the reconcile loop next does each thing.
type pace struct {
	renew, resync, account, ask, follow time.Time

	asking, renewing, reporting, pressing, givingBack, relieving, retiring backoff
	// shortage is the one that relieving is for.
	shortage evictionwire.Shortage
	// reported is the last assessment that the workflow received.
	reported *assessment
	// rehearsed has the victims that were announced in place of being evicted.
	rehearsed map[string]bool
}

func (p *pace) shouldAsk(v observe.View) bool {
	doubt := !v.Settled || v.Disputed || v.ResourceManagerErr != nil
	following := capacity.Following(v.Snapshot) && !v.Time.Before(p.follow)
	return v.YARN.NodeID != "" && (!v.Time.Before(p.ask) || following || doubt && p.asking.over(v.Time))
}

func (p *pace) asked(now time.Time, err error) {
	p.ask, p.follow = now.Add(jittered(resourceManagerInterval)), now.Add(jittered(followingInterval))
	if err != nil {
		p.follow = p.ask
	}
	p.asking.after(now, err, resourceManagerInterval)
}

// backoff spaces out attempts that fail.
type backoff struct {
	last time.Time
	wait time.Duration
}

func (b *backoff) over(now time.Time) bool { return now.Sub(b.last) >= b.wait }

func (b *backoff) after(now time.Time, err error, limit time.Duration) {
	if err == nil {
		*b = backoff{}
		return
	}
	b.extend(now, limit)
}

func (b *backoff) extend(now time.Time, limit time.Duration) {
	b.last, b.wait = now, jittered(min(max(2*b.wait, minBackoff), limit))
}

// jittered keeps agents that started together from calling together. It takes up to a fifth off.
func jittered(d time.Duration) time.Duration { return d - rand.N(d/5+1) }

// soonest is the least that jittered returns.
func soonest(d time.Duration) time.Duration { return d - d/5 }
