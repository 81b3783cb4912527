package agent

import (
	"context"
	"slices"
	"time"

	"github.com/headroom-scheduler/headroom/internal/node/checkpoint"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
)

const (
	// interrupted is what the checkpoint says of a victim until its outcome is known.
	interrupted = "the agent died before it saw the outcome"
	// dyingTime is how long a victim of an agent that has crashed may still be on its way out.
	dyingTime = 30 * time.Second
	// forgivenAfter is when the shortage that a victim was signalled for no longer justifies its SIGKILL.
	forgivenAfter = 5 * time.Minute
)

// resumeEviction takes up the victims of an order that a crash interrupted. Their memory
// counts as freed again, so that nobody is evicted in their place.
func (a *Agent) resumeEviction(ctx context.Context, state *checkpoint.State) {
	var dying []eventwire.Victim
	state.Evicting = slices.DeleteFunc(state.Evicting, func(e eventwire.Event) bool { return e.Error != "" && e.Error != interrupted })
	for i, e := range state.Evicting {
		if e.Error == interrupted {
			state.Kills = append(state.Kills, a.Audit.Record(ctx, a.Node, e, nil))
			state.Evicting[i].Error = ""
		}
		signalled := e.Result == eventwire.Done && e.Method.Signals() && a.Now().Sub(e.Time) < forgivenAfter
		if signalled {
			a.reprieved = append(a.reprieved, e)
		}
		if age := a.Now().Sub(e.Time); signalled || e.Victim.Container != "" && age >= 0 && age < dyingTime {
			dying = append(dying, e.Victim)
		}
	}
	if len(dying) > 0 {
		a.Guard.Claim(a.Guard.Dying().Generation, dying) // nothing else runs yet
	}
}

// finishInterrupted kills the victims that the last agent had signalled, once their grace is over.
// Otherwise one that ignores SIGTERM would keep its memory, and be evicted a second time.
func (a *Agent) finishInterrupted(ctx context.Context) {
	if len(a.reprieved) == 0 {
		return
	}
	_, _, rules := a.settings(a.Observer.View())
	grace := rules.Eviction.Grace.Std()
	// The clock may have been set back. The least wait lets the guard have its first briefing.
	wait := max(time.Second, min(grace, grace-a.Now().Sub(a.reprieved[0].Time)))
	select {
	case <-ctx.Done():
		return
	case <-time.After(wait):
	}
	var victims []eventwire.Victim
	for _, e := range a.reprieved {
		victims = append(victims, e.Victim)
	}
	a.finishOff(ctx, a.awaitExits(victims, 0))
	a.remember(func(s *checkpoint.State) {
		s.Evicting = slices.DeleteFunc(slices.Clone(s.Evicting), func(e eventwire.Event) bool { return slices.ContainsFunc(a.reprieved, e.Is) })
	})
}
