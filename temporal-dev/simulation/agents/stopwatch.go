package agents

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/headroom-scheduler/headroom/internal/control"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/nodewire"
	"github.com/headroom-scheduler/headroom/nodeagent"
)

// maxResizes is how many of a node's resizes are remembered.
const maxResizes = 256

// timedAgent is an agent with a stopwatch, which a report starts and a resize stops.
type timedAgent struct {
	*nodeagent.Agent
	host   string
	log    *slog.Logger
	client *control.Client
	// answered is closed when the first report has been answered.
	answered chan struct{}

	mu sync.Mutex
	// waitingSince is the time of the first report whose resize is still to come.
	waitingSince time.Time
	resizes      []resize
	// failedAt is when an order last went unanswered.
	failedAt time.Time
}

type resize struct {
	landed time.Time
	took   time.Duration
}

func (a *timedAgent) run(ctx context.Context) {
	defer a.client.Close()
	if err := a.Run(ctx); err != nil {
		a.log.Error("the agent failed", "error", err)
	}
}

// timedControl is the control plane, and shows each report to an agent's stopwatch.
type timedControl struct {
	*control.Client
	agent *timedAgent
}

func (c timedControl) Report(ctx context.Context, node wire.Node, report nodewire.Report) (nodewire.ReportResult, error) {
	a := c.agent
	a.mu.Lock()
	if a.waitingSince.IsZero() {
		a.waitingSince = report.TakenAt
	}
	a.mu.Unlock()
	result, err := c.Client.Report(ctx, node, report)
	if err != nil {
		return result, err
	}

	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.started() {
		close(a.answered)
	}
	switch why := result.Unaudited; {
	case why != nil && result.Event.Result == eventwire.Failed:
		a.failedAt = time.Now()
	case why != nil && slices.Contains(why.Decision.Safeguards, capacitywire.SafeguardRateLimit):
	default:
		a.waitingSince = time.Time{}
	}
	return result, nil
}

func (a *timedAgent) Resize(ctx context.Context, order nodewire.ResizeInput) (eventwire.Event, error) {
	event, err := a.Agent.Resize(ctx, order)
	a.mu.Lock()
	defer a.mu.Unlock()
	if event.Result == eventwire.Done && !a.waitingSince.IsZero() {
		a.resizes = append(a.resizes[max(0, len(a.resizes)+1-maxResizes):], resize{time.Now(), time.Since(a.waitingSince)})
		a.waitingSince = time.Time{}
	}
	return event, err
}

func (a *timedAgent) started() bool {
	select {
	case <-a.answered:
		return true
	default:
		return false
	}
}

// since returns how long each resize after a moment took, and why the node is stranded, if it is.
func (a *timedAgent) since(ctx context.Context, moment time.Time) (took []time.Duration, stranded string) {
	checks := a.Readiness(ctx)
	for _, name := range slices.Sorted(maps.Keys(checks)) {
		if checks[name] != nil {
			stranded = fmt.Sprintf("%s: %v", name, checks[name])
		}
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.failedAt.After(moment) {
		stranded = "an order went unanswered"
	}
	for _, r := range a.resizes {
		if r.landed.After(moment) {
			took = append(took, r.took)
		}
	}
	return took, stranded
}
