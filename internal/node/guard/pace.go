package guard

import (
	"math"
	"time"

	"github.com/headroom-scheduler/headroom/internal/wire"
)

const (
	shortestPoll = 200 * time.Microsecond
	longestPoll  = time.Second

	// fillRate is how many MiB one CPU is taken to fill in a second: several times what
	// it does with small pages, and under half of what it can with huge ones.
	fillRate = 4096
	// rateHalfLife is how quickly a rise is forgotten.
	rateHalfLife = 100 * time.Millisecond

	// The guard's thread may use cpuShare of a core for good, and cpuBurst more at a stretch.
	cpuShare = 0.05
	cpuBurst = 500 * time.Millisecond
	// longestRest keeps the guard alert even where one look costs more than that allows.
	longestRest = 200 * time.Millisecond
)

// A scale is a node's size, and the level at which the guard acts.
type scale struct {
	physical, critical wire.MiB
	cpus               float64
}

// margin is what lies between the guard and the kernel.
func (s scale) margin() wire.MiB { return max(s.physical-s.critical, s.physical/100, 1) }

// A pace says when to look next.
type pace struct {
	used wire.MiB
	at   time.Time
	rate float64 // MiB a second: the fastest recent rise
}

// next takes in a reading. The wait is short enough that all CPUs together could use only a
// third of the margin, and that usage which keeps rising is met as it crosses the level.
func (p *pace) next(s scale, used wire.MiB, now time.Time) time.Duration {
	if elapsed := now.Sub(p.at).Seconds(); !p.at.IsZero() && elapsed > 0 {
		p.rate = max(float64(used-p.used)/elapsed, p.rate*math.Exp2(-elapsed/rateHalfLife.Seconds()))
	}
	p.used, p.at = used, now

	headroom := float64(s.critical - used)
	seconds := (max(headroom, 0) + float64(s.margin())/3) / (fillRate * max(s.cpus, 1))
	if headroom <= 0 {
		headroom = float64(s.margin()) / 8 // The level is behind, so there is no moment to meet.
	}
	if p.rate > 0 {
		seconds = min(seconds, headroom/p.rate/2)
	}
	return max(time.Duration(min(seconds, longestPoll.Seconds())*float64(time.Second)), shortestPoll)
}

// A budget keeps the guard from spinning, whatever wakes it.
type budget struct {
	spent time.Duration // of cpuBurst
	cpu   time.Duration
	at    time.Time
}

// rest takes in the thread's CPU time, and returns how long it must now do nothing.
func (b *budget) rest(cpu time.Duration, now time.Time) time.Duration {
	cost, earned := cpu-b.cpu, time.Duration(cpuShare*float64(now.Sub(b.at)))
	if b.at.IsZero() {
		cost, earned = 0, 0
	}
	b.cpu, b.at = cpu, now
	b.spent = min(max(b.spent+cost-earned, 0), cpuBurst+time.Duration(cpuShare*float64(longestRest)))
	return time.Duration(float64(max(b.spent-cpuBurst, 0)) / cpuShare)
}
