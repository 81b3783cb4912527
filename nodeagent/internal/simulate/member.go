package simulate

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/headroom-scheduler/headroom/internal/control"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/evictionwire"
	"github.com/headroom-scheduler/headroom/internal/wire/fleetwire"
	"github.com/headroom-scheduler/headroom/internal/wire/nodewire"
	"github.com/headroom-scheduler/headroom/nodeagent/internal/agent"
)

// maxResizes is how many of a node's are remembered.
const maxResizes = 256

// member is an agent with a stopwatch. It sees the reports go out and the orders come in.
type member struct {
	*agent.Agent
	client *control.Client
	server *control.Server
	// answered is closed by the first receipt.
	answered chan struct{}

	mu sync.Mutex
	// waitingSince is the time of the first report that has not had its way.
	waitingSince time.Time
	resizes      []resize
	// failedAt is when an order last went unanswered.
	failedAt time.Time
}

type resize struct {
	landed time.Time
	took   time.Duration
}

func (m *member) Restraint(ctx context.Context) (fleetwire.Limits, error) {
	return m.client.Restraint(ctx)
}

func (m *member) Requisition(ctx context.Context, r evictionwire.EvictionRequest) ([]string, error) {
	return m.client.Requisition(ctx, r)
}

func (m *member) Renew(ctx context.Context, node wire.Node, renewal nodewire.RenewRequest) (nodewire.WorkflowStatus, error) {
	return m.client.Renew(ctx, node, renewal)
}

func (m *member) Report(ctx context.Context, node wire.Node, report nodewire.Report) (nodewire.ReportResult, error) {
	m.mu.Lock()
	if m.waitingSince.IsZero() {
		m.waitingSince = report.TakenAt
	}
	m.mu.Unlock()
	receipt, err := m.client.Report(ctx, node, report)
	if err != nil {
		return receipt, err
	}

	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.started() {
		close(m.answered)
	}
	switch why := receipt.Unaudited; {
	case why != nil && receipt.Event.Result == eventwire.Failed:
		m.failedAt = time.Now()
	case why != nil && slices.Contains(why.Decision.Safeguards, capacitywire.SafeguardRateLimit):
	default:
		m.waitingSince = time.Time{}
	}
	return receipt, nil
}

func (m *member) Resize(ctx context.Context, order nodewire.ResizeInput) (eventwire.Event, error) {
	event, err := m.Agent.Resize(ctx, order)
	m.mu.Lock()
	defer m.mu.Unlock()
	if event.Result == eventwire.Done && !m.waitingSince.IsZero() {
		m.resizes = append(m.resizes[max(0, len(m.resizes)+1-maxResizes):], resize{time.Now(), time.Since(m.waitingSince)})
		m.waitingSince = time.Time{}
	}
	return event, err
}

func (m *member) started() bool {
	select {
	case <-m.answered:
		return true
	default:
		return false
	}
}

// since returns how long each resize after a moment took, and why the node is stranded, if it is.
func (m *member) since(ctx context.Context, moment time.Time) (took []time.Duration, stranded string) {
	checks := m.Readiness(ctx)
	checks["queue"] = m.server.Check()
	for _, name := range slices.Sorted(maps.Keys(checks)) {
		if checks[name] != nil {
			stranded = fmt.Sprintf("%s: %v", name, checks[name])
		}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.failedAt.After(moment) {
		stranded = "an order went unanswered"
	}
	for _, r := range m.resizes {
		if r.landed.After(moment) {
			took = append(took, r.took)
		}
	}
	return took, stranded
}
