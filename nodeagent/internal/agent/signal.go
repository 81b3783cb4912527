package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"syscall"
	"time"

	"github.com/headroom-scheduler/headroom/internal/node/host"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/policywire"
	"github.com/headroom-scheduler/headroom/internal/yarn"
)

const (
	// exitTimeout is how long a victim has to exit once YARN or SIGKILL should have ended it.
	exitTimeout = 10 * time.Second
	// deliveryTimeout is a few of the heartbeats with which the ResourceManager passes a signal on.
	deliveryTimeout = 3 * time.Second
	exitInterval    = 100 * time.Millisecond
)

// signal ends the victims that were claimed, and waits for their memory.
func (a *Agent) signal(ctx context.Context, now reading, events []eventwire.Event) []eventwire.Event {
	grace := now.Rules.Eviction.Grace.Std()
	if now.plan.Stage == eventwire.StageExtremeKill {
		grace = 0
	}
	// The ResourceManager answers 200 for a decommissioning node, and passes nothing on.
	viaYARN := now.ResourceManagerErr == nil && now.Inputs.InService()
	var signalled []eventwire.Victim
	for i := range events {
		event := &events[i]
		err := errors.New("the ResourceManager does not answer")
		if viaYARN {
			err = a.signalViaYARN(ctx, event.Victim, grace == 0)
			viaYARN = err == nil || gone(err)
		}
		if !viaYARN {
			event.Method = eventwire.ByDirect
			viaErr := err
			if err = a.signalDirectly(event.Victim, grace == 0); err != nil {
				err = fmt.Errorf("%w; and without it: %w", viaErr, err)
			}
		}
		switch outcome(event, err); {
		case err == nil:
			signalled = append(signalled, event.Victim)
		case gone(err):
			event.Result = eventwire.Refused // it is ending by itself, so its memory still counts as freed
		default:
			a.Guard.Release([]eventwire.Victim{event.Victim})
		}
	}
	a.journalKills(ctx, events, now.rationale(now.plan))

	a.finishOff(ctx, a.awaitExits(signalled, max(grace, deliveryTimeout)))
	a.awaitExits(signalled, exitTimeout)
	return events
}

func gone(err error) bool {
	return errors.Is(err, yarn.ErrContainerGone) || errors.Is(err, host.ErrNoProcess)
}

// finishOff kills those that outlive their grace: YARN only queues a signal, and never follows it up.
func (a *Agent) finishOff(ctx context.Context, victims []eventwire.Victim) {
	if mode, _, _ := a.settings(a.Observer.View()); mode != policywire.Active || !a.Dir.MayKill() {
		return
	}
	for _, v := range victims {
		if direct := a.signalDirectly(v, true); direct != nil && !gone(direct) {
			if err := a.signalViaYARN(ctx, v, true); err != nil && !gone(err) {
				a.Log.Warn("cannot kill a victim that outlived its grace", "container", v.Container, "error", errors.Join(direct, err))
			}
		}
	}
}

func (a *Agent) signalViaYARN(ctx context.Context, v eventwire.Victim, kill bool) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if kill {
		return a.YARN.Signal(ctx, v.Container, yarn.Kill)
	}
	return a.YARN.Signal(ctx, v.Container, yarn.Terminate)
}

func (a *Agent) signalDirectly(v eventwire.Victim, kill bool) error {
	if kill {
		return a.Guard.Signal(v, syscall.SIGKILL)
	}
	return a.Guard.Signal(v, syscall.SIGTERM)
}

// awaitExits waits until the victims have freed their memory, and returns those that have not in time.
func (a *Agent) awaitExits(victims []eventwire.Victim, timeout time.Duration) []eventwire.Victim {
	for left := timeout; ; left -= exitInterval {
		held := a.Guard.Dying().Held
		victims = slices.DeleteFunc(slices.Clone(victims), func(v eventwire.Victim) bool { _, dying := held[v.Container]; return !dying })
		if len(victims) == 0 || left <= 0 {
			return victims
		}
		time.Sleep(exitInterval)
	}
}
