package cgroup

import (
	"log/slog"
	"time"

	"github.com/headroom-scheduler/headroom/internal/node/kernelfile"
	"github.com/headroom-scheduler/headroom/internal/wire"
)

// killWithin is the longest that the kernel is taken to need from running out to killing.
const killWithin = 2 * time.Second

// LimitKills follows the kills that the kernel makes because a container has reached its own memory
// limit. A kill for a limit above the container's, or for the whole machine, is not one of them.
//
// A container's count of kills does not say whose limit they were for, and YARN removes its cgroup
// some 20 ms after its last process. So what counts is the kernel's notice that the container ran
// out, followed by a kill in it or by its end. It is for one goroutine.
type LimitKills struct {
	cgroups   Hierarchy // nil if YARN can have no cgroup
	hierarchy string
	log       *slog.Logger

	parent     *parentWatch // nil while there is none
	containers map[string]*container
}

// container is what is known of one container's cgroup.
type container struct {
	app   string
	group Group
	limit wire.MiB

	notices     int   // an eventfd on v1, or -1
	ooms, kills int64 // the kernel's counts, as last read

	// ranOut counts the times that it has run out with no kill seen yet, and ranOutAt is the last.
	ranOut   int64
	ranOutAt time.Time
	// goneAt is when the cgroup was found to be removed, and settled is true if its removal is no sign of a new kill.
	goneAt  time.Time
	settled bool
}

// FollowLimitKills starts to follow the containers beneath a cgroup such as "/hadoop-yarn", which need not exist yet.
// Without cgroups, or without that name, it finds no kills.
func FollowLimitKills(cgroups Hierarchy, hierarchy string, log *slog.Logger) *LimitKills {
	l := &LimitKills{hierarchy: hierarchy, log: log, containers: map[string]*container{}}
	if hierarchy != "" {
		l.cgroups = cgroups
	}
	l.Look() // What it finds happened before the agent started.
	return l
}

// Wait sleeps until there may be something to Look at, or for timeout.
func (l *LimitKills) Wait(timeout time.Duration) {
	if l.parent == nil {
		time.Sleep(timeout)
		return
	}
	l.parent.wait(timeout, l.containers)
}

// Look returns the kills since it was last called.
func (l *LimitKills) Look() (kills []LimitKill) {
	if l.parent != nil && !l.parent.exists() {
		l.Close()
	}
	if l.parent == nil && l.cgroups != nil {
		l.parent = watchParent(l.cgroups.Below(l.hierarchy), l.log)
	}
	if l.parent == nil {
		return nil
	}

	now := time.Now()
	for _, id := range l.parent.created() {
		l.track(id)
	}
	if l.cgroups.Version() == 1 {
		l.hearV1(now)
	} else {
		l.hearV2(now)
	}
	for id, c := range l.containers {
		if c.killed(now) {
			kills = append(kills, LimitKill{ID: id, App: c.app, Limit: c.limit})
		}
		if c.gone() && now.Sub(c.goneAt) > killWithin {
			l.forget(id)
		}
	}
	return kills
}

// Close closes every descriptor.
func (l *LimitKills) Close() {
	for id := range l.containers {
		l.forget(id)
	}
	if l.parent != nil {
		l.parent.close()
		l.parent = nil
	}
}

func (l *LimitKills) track(id string) {
	parsed, isContainer := wire.ParseContainerID(id)
	if known := l.containers[id]; !isContainer || known != nil && !known.gone() {
		return
	}
	l.forget(id) // YARN relaunches a container under its old id.
	c := &container{app: parsed.App, group: l.cgroups.Below(l.hierarchy + "/" + id)}
	c.notices = listenForOOMs(c.group)
	l.containers[id] = c
}

func (l *LimitKills) forget(id string) {
	if c := l.containers[id]; c != nil {
		closeFD(c.notices)
		delete(l.containers, id)
	}
}

// list takes note of the cgroups that have come and gone, and returns the latter.
func (l *LimitKills) list(now time.Time) (removed []*container) {
	names, err := kernelfile.List(l.parent.group.Dir(), "container_")
	if err != nil {
		return nil // The next Look tries again.
	}
	listed := make(map[string]bool, len(names))
	for _, id := range names {
		listed[id] = true
		l.track(id)
	}
	for id, c := range l.containers {
		if !listed[id] && !c.gone() {
			c.goneAt, removed = now, append(removed, c)
		}
	}
	return removed
}

// hearV1 takes in the kernel's notices, which outlast the cgroup. It sends one to a cgroup that runs
// out and then to each beneath it, and one more to a cgroup that has been removed.
func (l *LimitKills) hearV1(now time.Time) {
	for _, c := range l.containers {
		c.hear(takeNotices(c.notices), now)
	}
	for _, c := range l.list(now) {
		c.ranOut-- // The notice of its removal has come, or will.
	}
	if !l.parent.ranOutLately(now) {
		return
	}
	for _, c := range l.containers {
		c.ranOut, c.settled = 0, c.settled || c.gone()
	}
}

// hearV2 reads the kernel's counts. The parent's include those of cgroups that have been removed.
func (l *LimitKills) hearV2(now time.Time) {
	l.parent.countBeneath()
	removed := l.list(now)
	for _, c := range l.containers {
		if c.gone() {
			continue
		}
		if ooms, _, err := c.group.ooms(); err == nil {
			c.hear(ooms-c.ooms, now)
			l.parent.unclaimed -= ooms - c.ooms
			c.ooms = ooms
		} else if kernelfile.Vanished(err) {
			c.goneAt, removed = now, append(removed, c)
		}
	}
	// If several have gone unread, nothing says which of them it was.
	if l.parent.unclaimed > 0 && len(removed) == 1 {
		removed[0].hear(l.parent.unclaimed, now)
	}
	l.parent.unclaimed = min(l.parent.unclaimed, 0)
}

func (c *container) gone() bool { return !c.goneAt.IsZero() }

func (c *container) hear(times int64, now time.Time) {
	if times > 0 {
		c.ranOut, c.ranOutAt = c.ranOut+times, now
	}
}

// killed reports, once, that the container has run out and that a kill or its end has followed.
func (c *container) killed(now time.Time) bool {
	if c.gone() {
		news := c.ranOut > 0 && !c.settled
		c.settled = c.settled || news
		return news
	}
	if c.limit == 0 || c.ranOut > 0 { // YARN sets it after it has made the cgroup.
		if limit, err := c.group.ownLimit(); err == nil && limit != unlimited {
			c.limit = wire.MiBOf(limit)
		}
	}
	if c.ranOut <= 0 {
		return false
	}
	switch _, kills, err := c.group.ooms(); {
	case err != nil:
	case kills > c.kills:
		c.kills, c.ranOut, c.settled = kills, 0, true
		return true
	case now.Sub(c.ranOutAt) > killWithin:
		c.ranOut = 0 // It got by without a kill.
	}
	return false
}
