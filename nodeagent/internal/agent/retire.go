package agent

import (
	"context"
	"errors"
	"fmt"
	"syscall"

	"github.com/headroom-scheduler/headroom/internal/node/checkpoint"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/policywire"
	"github.com/headroom-scheduler/headroom/internal/yarn"
	"github.com/headroom-scheduler/headroom/nodeagent/internal/observe"
)

// errRetired ends the reconcile loop of an agent that its node no longer needs.
var errRetired = errors.New("retired")

// needed says why a retiring agent must stay, if it must: stock YARN is safe only within the baseline.
func (a *Agent) needed(ctx context.Context, now assessment) error {
	gone := errors.Is(now.ResourceManagerErr, yarn.ErrUnknownNode) || yarn.NodeState(now.Inputs.State).Gone()
	switch {
	// A NodeManager that only hangs may come back, with its containers and its size.
	case errors.Is(now.NodeManagerErr, syscall.ECONNREFUSED) && (gone || now.state.YARN.NodeID == ""):
		a.remember(func(s *checkpoint.State) { s.Leased = false })
		return nil
	case now.hasExtra():
		return errors.New("the extra capacity is not back yet")
	case now.Mode != policywire.Active:
		return nil // it guards nothing
	case now.NodeManagerErr != nil:
		return now.NodeManagerErr
	}
	fits := func(allocated wire.Size) error {
		if baseline := now.Inputs.Baseline.Memory; allocated.Memory > baseline {
			return fmt.Errorf("%v is allocated, and the baseline is %v", allocated.Memory, baseline)
		}
		return nil
	}
	if err := fits(now.Inputs.Allocated); err != nil {
		return err
	}
	// The ResourceManager knows of containers that have yet to start.
	if err := a.ask(ctx); err != nil {
		return err
	}
	if now = a.assess(); now.hasExtra() {
		return errors.New("the extra capacity is not back yet")
	}
	return fits(now.Inputs.Allocated)
}

// retire returns errRetired once the agent may go.
func (a *Agent) retire(ctx context.Context, now assessment) error {
	if !now.retiring || !a.pace.retiring.over(now.Time) {
		return nil
	}
	err := a.needed(ctx, now)
	a.troubles.note("retire", err)
	if a.pace.retiring.extend(a.Now(), observe.ContainerInterval); err == nil {
		return errRetired
	}
	return nil
}
