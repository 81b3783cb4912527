package faults

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/headroom-scheduler/headroom/tests/faults/check"
	"github.com/headroom-scheduler/headroom/tests/faults/link"
	"github.com/headroom-scheduler/headroom/tests/faults/plan"
)

// cueTimeout is how long a fault waits for its cue, before it is injected without one.
const cueTimeout = 6 * time.Second

// steps are hours apart, so that a record's time tells by which the clock was off.
var steps = []time.Duration{-26 * time.Hour, -5 * time.Hour, 5 * time.Hour, 26 * time.Hour}

// repair ends a fault, and returns once its target works again.
type repair func() error

func repaired() error { return nil }

// inject carries a fault through from its cue to its repair. The fault lasts until last returns.
func (r *rig) inject(ctx context.Context, f plan.Fault, last func()) error {
	time.Sleep(f.After)
	turn, _ := r.turns.LoadOrStore(f.Target, new(sync.Mutex))
	turn.(*sync.Mutex).Lock()
	defer turn.(*sync.Mutex).Unlock()
	if f.Cued {
		select {
		case <-r.links[plan.AgentToResourceManager].Posted():
		case <-time.After(cueTimeout):
		}
	}

	noted := check.Fault{Kind: f.Kind, Span: check.Span{From: time.Now()}}
	repair, err := r.begin(ctx, f)
	if err != nil {
		return fmt.Errorf("%v: %w", f.Kind, err)
	}
	switch f.Action {
	case plan.Restart:
		noted.Clean = r.Agent.Wait() == nil
	case plan.Flush, plan.Repeat, plan.Stale: // over at once
	default:
		last()
	}
	noted.To = time.Now()
	if err := repair(); err != nil {
		return fmt.Errorf("repair %v: %w", f.Kind, err)
	}
	noted.Healed = time.Now()
	r.note(func(e *check.Evidence) { e.Faults = append(e.Faults, noted) })
	return nil
}

func (r *rig) begin(ctx context.Context, f plan.Fault) (repair, error) {
	switch f.Action {
	case plan.Kill:
		p := r.process(f.Target)
		p.kill()
		return func() error { return p.start(ctx) }, nil
	case plan.Freeze:
		p := r.process(f.Target)
		return func() error { return p.signal(syscall.SIGCONT) }, p.signal(syscall.SIGSTOP)
	case plan.Restart:
		return func() error { return r.process(plan.Agent).start(ctx) }, r.stopAgent(ctx)
	case plan.Drop:
		return r.impair(f.Target, link.Fault{Reset: f.Seed%2 == 0, Silent: f.Seed%2 == 1}), nil
	case plan.Slow:
		return r.impair(f.Target, link.Fault{Delay: time.Duration(200+f.Seed%2800) * time.Millisecond}), nil
	case plan.Flush:
		return repaired, r.flushRedis(ctx)
	case plan.Fill:
		return fill(r.agentDir)
	case plan.Step:
		r.clock.Set(steps[f.Seed%uint64(len(steps))])
		return func() error { r.clock.Set(0); return nil }, nil
	case plan.Twin, plan.Rival:
		return r.secondAgent(ctx, f.Action)
	case plan.Repeat, plan.Stale:
		replays, err := r.resender.resend(ctx, f)
		r.note(func(e *check.Evidence) { e.Replays = append(e.Replays, replays...) })
		return repaired, err
	}
	return nil, errors.New("there is no such fault")
}

func (r *rig) impair(target plan.Target, fault link.Fault) repair {
	r.links[target].Set(fault)
	return func() error { r.links[target].Set(link.Fault{}); return nil }
}

func (r *rig) flushRedis(ctx context.Context) error {
	options, err := redis.ParseURL(r.Redis.URL)
	if err != nil {
		return err
	}
	client := redis.NewClient(options)
	defer client.Close()
	return persist(ctx, func() error { return client.FlushAll(ctx).Err() })
}

// fill fills a directory's disk, and keeps it full: a checkpoint that is being replaced frees a little.
func fill(dir string) (repair, error) {
	ballast, err := os.Create(filepath.Join(dir, "ballast"))
	if err != nil {
		return nil, err
	}
	block := make([]byte, 1<<20)
	topUp := func() (err error) {
		for err == nil {
			_, err = ballast.Write(block)
		}
		return err
	}
	if err := topUp(); !errors.Is(err, syscall.ENOSPC) {
		return nil, errors.Join(err, ballast.Close())
	}
	over := make(chan struct{})
	go func() {
		for ticks := time.Tick(pollInterval); ; {
			select {
			case <-over:
				return
			case <-ticks:
				_ = topUp()
			}
		}
	}()
	return func() error { close(over); return errors.Join(ballast.Close(), os.Remove(ballast.Name())) }, nil
}
