package agent_test

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/headroom-scheduler/headroom/internal/node/disk"
	"github.com/headroom-scheduler/headroom/internal/node/guard"
	"github.com/headroom-scheduler/headroom/internal/node/host"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/yarn"
)

// tenant is a container. The world has them oldest first.
type tenant struct {
	used     wire.MiB
	priority int
	// linger is how long it takes to exit after SIGTERM.
	linger time.Duration
	endsAt time.Time
	score  int
}

// Tenant n is the second container of application n. Tenant 0 is a master.
func containerID(n int) string { return fmt.Sprintf("container_1_%04d_01_%06d", n, min(n+1, 2)) }
func appID(n int) string       { return fmt.Sprintf("application_1_%04d", n) }

var request = wire.Size{Memory: 20_000, VCores: 1}

// crowd is what the world has once it is given tenants. The caller of each method holds the world's lock.
type crowd struct {
	tenants []*tenant
	// blows lists all that was done to containers and applications.
	blows []string
	// deadline is true while YARN would kill at any shrink. A lazy YARN only marks its victims.
	deadline, lazy bool
	signalErr      error
	volume         disk.Volume
	holdings       []disk.Holding
	walks          int
	// hung blocks every question to the disks until it is closed.
	hung chan struct{}

	briefing   guard.Briefing
	guardKills uint64
	guardErr   error
	events     chan guard.Event
	generation uint64
	claims     map[string]time.Time
}

func (c *crowd) living() (numbers []int) {
	for n, t := range c.tenants {
		if t.endsAt.IsZero() || time.Now().Before(t.endsAt) {
			numbers = append(numbers, n)
		}
	}
	return numbers
}

func (c *crowd) number(id string) int {
	for _, n := range c.living() {
		if containerID(n) == id || appID(n) == id {
			return n
		}
	}
	return -1
}

func (c *crowd) held() (total wire.MiB) {
	for _, n := range c.living() {
		total += c.tenants[n].used
	}
	return total
}

func (c *crowd) allocated() wire.Size {
	count := len(c.living())
	return wire.Size{Memory: request.Memory * wire.MiB(count), VCores: count}
}

func (c *crowd) strike(how, id string, graceful bool) bool {
	n := c.number(id)
	if n < 0 {
		return false
	}
	c.blows = append(c.blows, fmt.Sprint(how, " ", n))
	if c.tenants[n].endsAt = time.Now().Add(time.Second); graceful {
		c.tenants[n].endsAt = c.tenants[n].endsAt.Add(c.tenants[n].linger)
	}
	return true
}

func (c containers) Prefer(ref host.ContainerRef, score int) error {
	c.set(func() {
		if n := c.number(ref.ID); n >= 0 {
			c.tenants[n].score = score
		}
	})
	return nil
}

func (r resourceManager) Application(_ context.Context, id string) (yarn.Application, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for n, t := range r.tenants {
		if appID(n) == id {
			return yarn.Application{User: "batch", Priority: t.priority, Masters: []string{containerID(0)}, Ended: r.number(id) < 0}, r.rmErr
		}
	}
	return yarn.Application{}, errDown
}

func (r resourceManager) GrantedAt(_ context.Context, id string) (time.Time, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return time.Unix(int64(1+r.number(id)), 0), r.rmErr
}

func (r resourceManager) Preempt(ctx context.Context, id string, to wire.Size) (yarn.Node, error) {
	r.set(func() {
		r.deadline, r.capacity = true, to
		living := r.living()
		for i := len(living) - 1; !r.lazy && request.Memory*wire.MiB(i+1) > to.Memory; i-- {
			r.strike("preempt", containerID(living[i]), false)
		}
	})
	if after := get(r.world, &r.onPreempt); after != nil {
		after()
	}
	return r.Node(ctx, id)
}

func (r resourceManager) Signal(_ context.Context, id string, signal yarn.Signal) error {
	if before := get(r.world, &r.onSignal); before != nil {
		before()
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	switch how := map[yarn.Signal]string{yarn.Terminate: "term", yarn.Kill: "kill"}[signal]; {
	case r.rmErr != nil || r.signalErr != nil:
		return errDown
	case r.state != yarn.Decommissioning && !r.strike(how, id, signal == yarn.Terminate):
		return yarn.ErrContainerGone
	}
	return nil
}

func (r resourceManager) KillApplication(_ context.Context, id, diagnostics string) error {
	r.set(func() { r.strike("kill app", id, false); r.diagnostics = diagnostics })
	return nil
}

type disks struct{ *world }

func (d disks) Dirs() []string { return []string{"/data"} }

func (d disks) Volume(string) (disk.Volume, error) {
	if hung := get(d.world, &d.hung); hung != nil {
		<-hung
	}
	return get(d.world, &d.volume), nil
}

func (d disks) Holdings(context.Context, disk.Volume) ([]disk.Holding, error) {
	d.set(func() { d.walks++ })
	return slices.Clone(get(d.world, &d.holdings)), nil
}
