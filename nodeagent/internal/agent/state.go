package agent

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/headroom-scheduler/headroom/internal/node/checkpoint"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/nodewire"
	"github.com/headroom-scheduler/headroom/nodeagent/internal/totals"
)

// Dir is the agent's state directory, as checkpoint.Dir has it.
type Dir interface {
	Load() (checkpoint.State, error)
	Save(checkpoint.State) error
	SetAside(now time.Time) (string, error)

	Hold() *wire.Pause
	SetHold(wire.Pause) error
	Release(wire.Pause) error
	MayKill() bool
	NoKillFile() string
	Retiring() bool
	LockResizes(ctx context.Context) (unlock func(), err error)
}

func newTerm() string { return rand.Text()[:12] }

// currentTerm also changes with each kill of the guard's, at once and without its taking a lock.
// The caller holds a.mu.
func (a *Agent) currentTerm() string { return fmt.Sprint(a.term, ".", a.Guard.Kills()) }

// checkpointed returns the state. Its slices are replaced and never changed, so a copy is safe to keep.
func (a *Agent) checkpointed() checkpoint.State {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.state
}

// update changes the state and saves it. The change stands in memory even if the disk refuses it.
func (a *Agent) update(change func(*checkpoint.State)) error {
	// saving, and not mu, is held across the write: a slow disk must not stop the sampler.
	a.saving.Lock()
	defer a.saving.Unlock()
	a.mu.Lock()
	change(&a.state)
	a.state.Totals = a.book.Totals()
	state := a.state
	a.mu.Unlock()

	err := a.Dir.Save(state)
	a.troubles.note("save the checkpoint", err)
	return err
}

// remember is update for what the agent can carry on without.
func (a *Agent) remember(change func(*checkpoint.State)) { _ = a.update(change) } // update has logged it

// recover loads the checkpoint, and audits a write that a crash interrupted.
func (a *Agent) recover(ctx context.Context) error {
	now := a.Now()
	state, err := a.Dir.Load()
	if err == nil && state.Node != a.Node {
		err = fmt.Errorf("%w: it is that of node %v", checkpoint.ErrCorrupt, state.Node)
	}
	switch {
	case errors.Is(err, checkpoint.ErrCorrupt):
		aside, renameErr := a.Dir.SetAside(now)
		if renameErr != nil {
			return fmt.Errorf("%w; and it cannot be set aside: %w", err, renameErr)
		}
		a.Log.Error("checkpoint set aside; starting from YARN's configuration", "error", err, "file", aside)
		fallthrough
	case errors.Is(err, fs.ErrNotExist):
		state = checkpoint.State{Node: a.Node}
	case errors.Is(err, checkpoint.ErrNewer):
		return fmt.Errorf("%w; run that release, or move the file away", err)
	case err != nil:
		return err
	}

	a.book = totals.NewCounter(state.Totals)

	// The clock has been set back. Err on the side of a lapsed lease and a recent resize.
	if state.RenewedAt.After(now) {
		state.RenewedAt = time.Time{}
	}
	if state.ResizedAt.After(now) {
		state.ResizedAt = now
	}
	// A saved time has no monotonic reading. Give it one, so that no later step of the clock stretches the lease.
	for _, t := range []*time.Time{&state.RenewedAt, &state.ResizedAt} {
		if !t.IsZero() {
			*t = now.Add(-now.Sub(*t))
		}
	}
	recallDeadline(&state, now)
	if state.OOM.Seen.After(now) {
		state.OOM.Since, state.OOM.Seen = now, now
	}
	if write := state.InFlight; write != nil {
		a.Audit.Record(ctx, a.Node, write.Event, write.Explanation)
		state.InFlight = nil
	}
	a.resumeEviction(ctx, &state)
	// How long the node has been well is not known, so each taint's hold starts again.
	for _, t := range state.Workflow.Taints {
		if !t.Manual {
			a.findings = append(a.findings, capacitywire.Finding{Key: t.Key, Reason: t.Reason, Since: now, Seen: now})
		}
	}
	a.Observer.Recall(state.YARN, state.Baseline, state.BaselineStated)
	a.remember(func(s *checkpoint.State) { *s = state })
	return nil
}

// takeStanding takes in the workflow's answer, which renews the lease as of the time of asking.
func (a *Agent) takeStanding(standing nodewire.WorkflowStatus, asked time.Time, also func(*checkpoint.State)) error {
	old := a.checkpointed().Workflow
	if standing.Policy == nil && standing.PolicyAt.Equal(old.PolicyAt) {
		standing.Policy = old.Policy
	}
	if standing.Policy != nil {
		if flaw := standing.Policy.Policy.Validate(); flaw != nil {
			return fmt.Errorf("the fleet's policy is not valid: %w", flaw)
		}
	}
	recreated := standing.Epoch != old.Epoch
	if recreated && old.Pause != nil && standing.Pause == nil {
		// Nobody resumed the node. Pass the pause on to the new workflow.
		if err := a.Dir.SetHold(*old.Pause); err != nil {
			return err
		}
	}
	switch p := standing.Policy; {
	case standing.PolicyAt.Equal(old.PolicyAt):
	case p.ReplacesLocal():
		a.Log.Info("running on the fleet's policy", "revision", p.Revision, "mode", p.Policy.Mode, "canary", p.Canary)
	case old.Policy.ReplacesLocal():
		a.Log.Info("running on the node's own policy")
	}
	a.book.BeginPolicy(standing.PolicyAt)

	a.remember(func(s *checkpoint.State) {
		if recreated {
			s.LastOrder, s.LastResult = 0, eventwire.Event{}
		}
		s.Workflow, s.RenewedAt = standing, asked
		if also != nil {
			also(s)
		}
	})
	a.pace.renew = asked.Add(jittered(a.config.Load().Agent.Lease / renewalsPerLease))
	return nil
}
