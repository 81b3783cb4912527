package backtest

import (
	"fmt"
	"math/rand/v2"

	"github.com/headroom-scheduler/headroom/internal/backtest/tracefile"
)

// backlog is the cluster's one queue. It has the trace in one shuffled pass after another, for ever.
type backlog struct {
	trace  []tracefile.Container
	random *rand.Rand
	passes int
	// evicted has the victims, which go first, and fresh has the rest of the pass.
	evicted, fresh []task
}

// task is one of the trace's containers in one pass.
type task struct {
	*tracefile.Container
	pass int
}

func newBacklog(trace []tracefile.Container, seed uint64) backlog {
	return backlog{trace: trace, random: rand.New(rand.NewPCG(seed, 0))}
}

func (b *backlog) queue() *[]task {
	if len(b.evicted) > 0 {
		return &b.evicted
	}
	if len(b.fresh) == 0 {
		b.passes++
		for _, i := range b.random.Perm(len(b.trace)) {
			b.fresh = append(b.fresh, task{&b.trace[i], b.passes})
		}
	}
	return &b.fresh
}

func (b *backlog) next() task { return (*b.queue())[0] }

func (b *backlog) take() task {
	queue := b.queue()
	t := (*queue)[0]
	*queue = (*queue)[1:]
	return t
}

// app names the application. Each pass has new ones, and a container without one is its own.
func (t task) app() string {
	if t.App == "" {
		return fmt.Sprintf("%d/container/%s", t.pass, t.ID)
	}
	return fmt.Sprintf("%d/app/%s", t.pass, t.App)
}

func (b *backlog) requeue(t task) { b.evicted = append(b.evicted, t) }
