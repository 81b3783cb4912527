// Package journal writes what must outlive the agent: the checkpoint, and the audit log. Any part
// may read the whole checkpoint, but only the owner of a section can change that section.
package journal

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"sync"
	"time"

	"github.com/headroom-scheduler/headroom/internal/audit"
	"github.com/headroom-scheduler/headroom/internal/loop"
	"github.com/headroom-scheduler/headroom/internal/node/checkpoint"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/nodeagent/internal/totals"
)

// Dir holds the checkpoint.
type Dir interface {
	Load() (checkpoint.State, error)
	Save(checkpoint.State) error
	SetAside(now time.Time) (string, error)
}

// Journal is one node's checkpoint and audit log.
type Journal struct {
	node   wire.Node
	dir    Dir
	audit  *audit.Log
	log    *loop.Log
	totals *totals.Counter

	// saving, and not mu, is held across a write: a slow disk must not stop the sampler.
	saving  sync.Mutex
	mu      sync.Mutex
	state   checkpoint.State
	saveErr error
}

// Sections are handed out once, each to its owner. The totals are saved with every change to any section.
type Sections struct {
	Capacity  Section[checkpoint.Capacity]
	Evictions Section[checkpoint.Evictions]
	Findings  Section[checkpoint.Findings]
	Totals    *totals.Counter
}

// Open loads the node's checkpoint. One that is corrupt or another node's is set aside.
func Open(node wire.Node, dir Dir, auditLog *audit.Log, log *loop.Log) (*Journal, Sections, error) {
	state, err := dir.Load()
	if err == nil && state.Node != node {
		err = fmt.Errorf("%w: it is that of node %v", checkpoint.ErrCorrupt, state.Node)
	}
	switch {
	case errors.Is(err, checkpoint.ErrCorrupt):
		aside, renameErr := dir.SetAside(time.Now())
		if renameErr != nil {
			return nil, Sections{}, fmt.Errorf("%w; and it cannot be set aside: %w", err, renameErr)
		}
		log.Error("checkpoint set aside; starting from YARN's configuration", "error", err, "file", aside)
		fallthrough
	case errors.Is(err, fs.ErrNotExist):
		state = checkpoint.State{Node: node}
	case errors.Is(err, checkpoint.ErrNewer):
		return nil, Sections{}, fmt.Errorf("%w; run that release, or move the file away", err)
	case err != nil:
		return nil, Sections{}, err
	}
	j := &Journal{node: node, dir: dir, audit: auditLog, log: log, totals: totals.NewCounter(state.Totals), state: state}
	return j, Sections{
		Section[checkpoint.Capacity]{j, &j.state.Capacity}, Section[checkpoint.Evictions]{j, &j.state.Evictions},
		Section[checkpoint.Findings]{j, &j.state.Findings}, j.totals,
	}, nil
}

// Audit writes an audit record, and returns the event as it was recorded.
func (j *Journal) Audit(ctx context.Context, event eventwire.Event, why *capacitywire.Explanation) eventwire.Event {
	return j.audit.Record(ctx, j.node, event, why)
}

// State returns the whole checkpoint. Its slices are replaced and never changed, so a copy is safe to keep.
func (j *Journal) State() checkpoint.State {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.state
}

// Check returns the error of the last save.
func (j *Journal) Check() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.saveErr
}

// Section is one part's share of the checkpoint. Each change saves the whole file, atomically.
type Section[T checkpoint.Capacity | checkpoint.Evictions | checkpoint.Findings] struct {
	journal *Journal
	value   *T
}

// Get returns a copy of the section.
func (s Section[T]) Get() T {
	s.journal.mu.Lock()
	defer s.journal.mu.Unlock()
	return *s.value
}

// Update makes a change that stands in memory even if the disk refuses it. The change must call no other part.
func (s Section[T]) Update(change func(*T)) { _ = s.Save(change, false) } // Save has logged the error

// Save is Update for a caller that must know whether the disk took the change.
func (s Section[T]) Save(change func(*T), undoOnFailure bool) error {
	j := s.journal
	j.saving.Lock()
	defer j.saving.Unlock()
	counted := j.totals.Totals()
	j.mu.Lock()
	before := *s.value
	change(s.value)
	j.state.Totals = counted
	state := j.state
	j.mu.Unlock()

	err := j.dir.Save(state)
	j.log.Result("save the checkpoint", err)
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.saveErr = err; err != nil && undoOnFailure {
		*s.value = before
	}
	return err
}
