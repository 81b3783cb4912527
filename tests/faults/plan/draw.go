package plan

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"
)

// Level is how much of the node's memory its containers are made to use, in percent.
// Each lies midway between two thresholds of the suite's policy, since the JVMs' memory drifts.
type Level int

// The levels.
const (
	Calm     Level = 0
	Dropoff  Level = 55
	Short    Level = 66
	Extreme  Level = 78
	Critical Level = 90
)

// Fault is one fault of a round.
type Fault struct {
	Kind
	// After is counted from the round's start.
	After, For time.Duration
	// Cued has it then wait a little for the agent to post to the ResourceManager, and begin before the answer.
	Cued bool
	// Seed is for the fault's own choices.
	Seed uint64
}

// Round begins and ends with an overcommitted node.
type Round struct {
	// Level is reached by so many of the newest containers, which YARN can preempt.
	// With none it is reached by the oldest, which has to be signalled.
	Level  Level
	Newest int
	// Outage, unless it is zero, lasts until the extra capacity has been taken back.
	Outage Kind
	Faults []Fault
}

// Recipe says what to draw.
type Recipe struct {
	Seed uint64
	// Faults is the least number. They are dealt from Deck, which is shuffled anew when it runs out.
	// Each of its kinds comes at least once.
	Faults int
	Deck   []Kind
	// Outages each get one round.
	Outages []Kind
	// Longest is how long a fault may last.
	Longest time.Duration
}

const (
	// spread covers an eviction, and the growth after it.
	spread = 8 * time.Second
	// blindness is added to the longest fault that hides the containers, so that it can outlast their last sample.
	blindness = 15 * time.Second
)

// Draw returns the same rounds for the same recipe. The first is a restart of the agent, and nothing else.
func (r Recipe) Draw() []Round {
	d := dealer{Recipe: r, random: rand.New(rand.NewPCG(r.Seed, 0)), owed: slices.Clone(r.Deck)}
	var rounds []Round
	for _, outage := range r.Outages {
		round := Round{Outage: outage}
		for range 2 {
			round.Faults = append(round.Faults, d.deal(func(k Kind) bool { return k.Target != outage.Target && !needsLease(k) }))
		}
		rounds = append(rounds, round)
	}
	levels := []Level{Short, Critical, Short, Dropoff, Short, Extreme}
	done := func() bool { return d.dealt+len(r.Outages)+1 >= r.Faults && len(d.owed) == 0 }
	for i := 0; !done(); i++ {
		round := Round{Level: levels[i%len(levels)], Newest: max(0, d.random.IntN(6)-2)}
		for n := 4 + d.random.IntN(3); n > 0 && !done(); n-- {
			round.Faults = append(round.Faults, d.deal(func(Kind) bool { return true }))
		}
		rounds = append(rounds, round)
	}
	d.random.Shuffle(len(rounds), func(i, j int) { rounds[i], rounds[j] = rounds[j], rounds[i] })
	return append([]Round{{Faults: []Fault{{Kind: Kind{Restart, Agent}}}}}, rounds...)
}

// needsLease reports whether a fault cannot end during an outage, or would make it moot.
func needsLease(k Kind) bool {
	return slices.Contains([]Target{Agent, Worker, Temporal, NodeManager, Orders}, k.Target)
}

type dealer struct {
	Recipe
	random *rand.Rand
	// owed are the kinds that have not been dealt yet.
	hand, owed []Kind
	dealt      int
}

func (d *dealer) deal(fits func(Kind) bool) Fault {
	if !slices.ContainsFunc(d.hand, fits) {
		for _, i := range d.random.Perm(len(d.Deck)) {
			d.hand = append(d.hand, d.Deck[i])
		}
	}
	at := slices.IndexFunc(d.hand, fits)
	f := Fault{Kind: d.hand[at], After: d.upTo(spread), For: time.Second + d.upTo(d.Longest-time.Second), Seed: d.random.Uint64()}
	d.hand, d.dealt = slices.Delete(d.hand, at, at+1), d.dealt+1
	d.owed = slices.DeleteFunc(d.owed, func(k Kind) bool { return k == f.Kind })
	if f.Cued = d.random.IntN(2) == 0; f.Cued {
		f.After /= 2
	}
	if f.Kind == (Kind{Freeze, NodeManager}) || f.Kind == (Kind{Drop, AgentToNodeManager}) {
		f.For += blindness
	}
	return f
}

func (d *dealer) upTo(limit time.Duration) time.Duration {
	return time.Duration(d.random.Int64N(int64(limit))).Truncate(time.Millisecond)
}

func (r Round) String() string {
	text := fmt.Sprintf("%d%% used", r.Level)
	if r.Level == Calm {
		text = "calm"
	}
	if r.Outage != (Kind{}) {
		text += fmt.Sprintf(", %v for good", r.Outage)
	}
	for _, f := range r.Faults {
		text += ", " + f.String()
	}
	return text
}
