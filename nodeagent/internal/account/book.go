// Package account keeps a node's running totals, from which the fleet's report and its freeze are made.
package account

import (
	"slices"
	"sync"
	"time"

	"github.com/headroom-scheduler/headroom/internal/policy"
	"github.com/headroom-scheduler/headroom/internal/policy/capacity"
	"github.com/headroom-scheduler/headroom/internal/policy/fleet"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/policywire"
	"github.com/headroom-scheduler/headroom/internal/wire/totalswire"
)

const (
	// maxGap is the longest time between samples that is still taken as measured.
	maxGap = 20 * time.Second
	// afterlife is how long an ended container's work is remembered, since its eviction is journalled after its exit.
	afterlife = 2 * time.Minute
)

// Book is an account that is being written. It is safe for concurrent use.
type Book struct {
	mu sync.Mutex
	// account is as of its Time, which is that of the last sample or kill.
	account   totalswire.NodeTotals
	sampledAt time.Time
	work      map[string]*work
}

// work is what would be lost with a container.
type work struct {
	app             string
	allocated, used wire.Amount
	seen            time.Time
	lost            bool
}

// Open returns a book that carries on from a saved account, if there is one.
func Open(saved *totalswire.NodeTotals) *Book {
	b := &Book{work: map[string]*work{}}
	if saved != nil {
		b.account, b.sampledAt = *saved, saved.Time
		b.account.Days = slices.Clone(saved.Days)
	}
	return b
}

// Begin starts a new stint, if the fleet's policy is another than that of the last.
func (b *Book) Begin(policyAt time.Time) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.account.SincePolicy.PolicyAt.Equal(policyAt) {
		b.account.SincePolicy = totalswire.CountsSincePolicy{PolicyAt: policyAt}
	}
}

// Sample adds the time since the last sample, as the node is now.
func (b *Book) Sample(now time.Time, node capacitywire.Explanation, containers []policy.Container) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.advance(now)
	a, in := &b.account, node.Inputs
	a.Mode, a.Physical, a.CountsVCores, a.Containers, a.Class = node.Mode, in.Physical, in.CountsVCores, in.Containers, node.Class
	a.Floor = in.Floors.Full

	elapsed := now.Sub(b.sampledAt).Round(10 * time.Millisecond) // as sums are
	sums := totalswire.Sums{Containers: b.follow(now, containers)}
	if second, ok := capacity.Measure(in, node.Mode, node.Rules); ok && elapsed > 0 && elapsed <= maxGap {
		sums = sums.Plus(second.Times(elapsed.Seconds()))
	}
	b.sampledAt = now
	a.SincePolicy.Containers += sums.Containers
	b.add(now, sums)
}

// follow brings each container's work up to date, and returns how many have started since the last sample.
func (b *Book) follow(now time.Time, containers []policy.Container) (started int64) {
	// Those that a restarted agent finds running were counted by the last.
	restarted := len(b.work) == 0 && !b.sampledAt.IsZero()
	for _, c := range containers {
		w := b.work[c.ID]
		if w == nil {
			w = &work{app: c.App, seen: now}
			if c.AgeSeconds != nil {
				w.seen = now.Add(-time.Duration(*c.AgeSeconds * float64(time.Second)))
			}
			if b.work[c.ID] = w; !restarted || w.seen.After(b.sampledAt.Add(-time.Second)) {
				started++
			}
		}
		seconds := max(0, now.Sub(w.seen).Seconds())
		w.allocated, w.used, w.seen = w.allocated.Plus(c.Request.Amount().Times(seconds)), w.used.Plus(c.Usage.Amount().Times(seconds)), now
	}
	for id, w := range b.work {
		if now.Sub(w.seen) > afterlife {
			delete(b.work, id)
		}
	}
	return started
}

// Evicted takes a victim's work out of the gain. In shadow mode, one that would have been evicted counts.
func (b *Book) Evicted(now time.Time, event eventwire.Event) {
	b.mu.Lock()
	defer b.mu.Unlock()
	happened, wouldHave := event.Result == eventwire.Done, event.Result == eventwire.Shadowed && b.account.Mode == policywire.Shadow
	if event.Action != eventwire.ActionEvict || !happened && !wouldHave {
		return
	}
	var sums totalswire.Sums
	known := false
	for id, w := range b.work {
		// An application takes those of its containers with it that were still running.
		if id != event.Victim.Container && (event.Victim.Container != "" || w.app != event.Victim.App || b.sampledAt.Sub(w.seen) > maxGap) {
			continue
		}
		if known = true; !w.lost {
			w.lost = true
			sums = sums.Plus(totalswire.Sums{Evictions: 1, Added: totalswire.Gain{Allocated: w.allocated.Times(-1), Used: w.used.Times(-1)}})
		}
	}
	if !known {
		if sums.Evictions = 1; event.Victim.Container != "" {
			b.work[event.Victim.Container] = &work{app: event.Victim.App, seen: now, lost: true}
		}
	}
	if b.advance(now); happened {
		b.account.RecentEvictions += float64(sums.Evictions)
		b.account.SincePolicy.Evictions += sums.Evictions
	}
	b.add(now, sums)
}

// Lost reports whether a container has lately been counted as evicted.
func (b *Book) Lost(container string) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.work[container] != nil && b.work[container].lost
}

// KernelKilled counts one time that the kernel killed for the node's shortage.
func (b *Book) KernelKilled(now time.Time) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.advance(now)
	b.account.RecentOOMs++
	b.account.SincePolicy.OOMs++
	b.add(now, totalswire.Sums{OOMs: 1})
}

// advance lets the recent kills fade.
func (b *Book) advance(now time.Time) {
	a := &b.account
	left := fleet.Fade(now.Sub(a.Time))
	a.Time, a.RecentEvictions, a.RecentOOMs = now.UTC().Truncate(time.Millisecond), left*a.RecentEvictions, left*a.RecentOOMs
}

// add puts sums that end now in the tally of this day, class and mode.
func (b *Book) add(now time.Time, sums totalswire.Sums) {
	a := &b.account
	if sums == (totalswire.Sums{}) || a.Mode == "" {
		return
	}
	now = now.UTC().Truncate(time.Millisecond)
	covered := min(time.Duration(sums.Seconds*1000)*time.Millisecond, now.Sub(now.Truncate(24*time.Hour)))
	tally := totalswire.DayTotals{Since: now.Add(-covered), Until: now, Class: a.Class, Mode: a.Mode, Sums: sums}
	if i := slices.IndexFunc(a.Days, tally.SameRow); i >= 0 {
		a.Days[i].Until, a.Days[i].Sums = now, a.Days[i].Plus(sums)
	} else {
		a.Days = append(a.Days[max(0, len(a.Days)+1-totalswire.MaxDayTotals):], tally)
	}
}

// Account returns a copy, or nil before the first sample.
func (b *Book) Account() *totalswire.NodeTotals {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.account.Mode == "" {
		return nil
	}
	a := b.account
	a.Days = slices.Clone(a.Days)
	for i := range a.Days {
		a.Days[i].Sums = a.Days[i].Times(1)
	}
	return &a
}

// Acknowledged forgets the days that were over when an account was sent.
func (b *Book) Acknowledged(sent totalswire.NodeTotals) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.account.Days = slices.DeleteFunc(b.account.Days, func(t totalswire.DayTotals) bool { return t.Day() < wire.DayOf(sent.Time) })
}
