package bench

import (
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"github.com/headroom-scheduler/headroom/internal/policy/rollout"
	"github.com/headroom-scheduler/headroom/internal/wire/rolloutwire"
	"github.com/headroom-scheduler/headroom/internal/wire/sparkwire"
	"github.com/headroom-scheduler/headroom/internal/wire/totalswire"
)

const (
	jobsPerDay  = 90_000
	failureRate = 0.05
	// oomShare of the failures are for memory.
	oomShare = 0.4
)

// recurring is a simulated job, with habits of its own.
type recurring struct {
	tier, bucket       int
	failure            float64
	seconds, mbSeconds float64
}

// stream is a simulated cluster's jobs. It is unkind to a test that takes jobs for independent: a few
// run hundreds of times a day, some fail far more than others, and some days are worse than others.
type stream struct {
	random *rand.Rand
	// schedule has a day's runs, in order.
	schedule []*recurring
	// harm multiplies the chance that a treated job fails.
	harm float64

	next    time.Time
	weather float64
	sums    map[totalswire.JobGroup]*totalswire.JobRow
}

func newStream(seed uint64, harm float64, start time.Time) *stream {
	s := &stream{random: rand.New(rand.NewPCG(seed, 1)), harm: harm, next: start, weather: 1, sums: map[totalswire.JobGroup]*totalswire.JobRow{}}
	for i, share := range []float64{0.30, 0.35, 0.25, 0.10} {
		s.addTier(i, int(share*jobsPerDay), seed)
	}
	s.random.Shuffle(len(s.schedule), func(i, j int) { s.schedule[i], s.schedule[j] = s.schedule[j], s.schedule[i] })
	return s
}

func (s *stream) spread(sigma float64) float64 { return math.Exp(sigma * s.random.NormFloat64()) }

func (s *stream) addTier(tier, runs int, seed uint64) {
	var jobs []*recurring
	var failures float64
	for left := runs; left > 0; {
		daily := 1
		switch draw := s.random.Float64(); {
		case draw < 0.002:
			daily = 288
		case draw < 0.07:
			daily = 24
		}
		daily = min(daily, left)
		job := &recurring{
			tier: tier, bucket: rollout.Bucket(fmt.Sprint(seed, tier, len(jobs))),
			failure: min(15, s.spread(1.2)), seconds: 600 * s.spread(1), mbSeconds: 1e7 * s.spread(1.5),
		}
		jobs, failures, left = append(jobs, job), failures+job.failure*float64(daily), left-daily
		for range daily {
			s.schedule = append(s.schedule, job)
		}
	}
	for _, job := range jobs {
		job.failure *= failureRate * float64(runs) / failures
	}
}

// advance runs the jobs of each whole hour up to a time. A rollout changes only on the hour.
func (s *stream) advance(r rolloutwire.Rollout, now time.Time) {
	for ; !s.next.Add(time.Hour).After(now); s.next = s.next.Add(time.Hour) {
		hour, then := s.next.Hour(), r
		if hour == 0 {
			s.weather = s.spread(0.1)
		}
		for len(then.Gates) > 1 && then.Gates[len(then.Gates)-1].Since.After(s.next.Add(time.Minute)) {
			then.Gates = then.Gates[:len(then.Gates)-1]
		}
		groups := s.groups(then)
		for _, job := range s.schedule[hour*len(s.schedule)/24 : (hour+1)*len(s.schedule)/24] {
			s.run(job, groups[job.tier][job.bucket])
		}
	}
}

// groups returns the row of each tier's each bucket, as a rollout stands.
func (s *stream) groups(r rolloutwire.Rollout) (rows [4][totalswire.Buckets]*totalswire.JobRow) {
	for i, tier := range sparkwire.Tiers() {
		share := rollout.Share(r, tier)
		for bucket := range totalswire.Buckets {
			group := totalswire.JobGroup{Tier: tier, Arm: sparkwire.Untreated, Bucket: bucket, Step: r.Gates[len(r.Gates)-1].Since.UnixMilli()}
			if bucket < share {
				group.Arm = sparkwire.Treated
			}
			if s.sums[group] == nil {
				s.sums[group] = &totalswire.JobRow{JobGroup: group}
			}
			rows[i][bucket] = s.sums[group]
		}
	}
	return rows
}

func (s *stream) run(job *recurring, row *totalswire.JobRow) {
	failure := job.failure * s.weather
	if row.Arm == sparkwire.Treated {
		failure *= s.harm
	}
	draw, luck := s.random.Float64(), s.spread(0.4)
	outcome := sparkwire.JobOutcome{Failed: draw < failure, Seconds: job.seconds * luck, MBSeconds: job.mbSeconds * luck}
	if draw < failure*oomShare {
		outcome.Cause = sparkwire.ExecutorMemory
	}
	row.JobSums = row.Plus(rollout.SumsOf(outcome))
}

// rows returns what the ledgers would, of the tier that a rollout is at.
func (s *stream) rows(r rolloutwire.Rollout) (rows totalswire.JobRows) {
	since, tier := rollout.EvidenceSince(r).UnixMilli(), r.Plan.Steps[len(r.Gates)-1].Tier
	for group, row := range s.sums {
		if group.Step >= since && group.Tier == tier {
			rows = append(rows, *row)
		}
	}
	return rows
}
