package plane_test

import (
	"context"
	"errors"
	"log/slog"
	"testing"

	"go.opentelemetry.io/otel/trace/noop"

	"github.com/headroom-scheduler/headroom/activities/internal/plane"
	"github.com/headroom-scheduler/headroom/internal/audit"
	"github.com/headroom-scheduler/headroom/internal/config"
	"github.com/headroom-scheduler/headroom/internal/wire"
)

// record answers every question about evictions in one way.
type record struct {
	plane.Fleet
	state wire.AppState
	err   error
}

func (r record) Evictions(context.Context, string) (wire.AppState, error) { return r.state, r.err }

func TestAVerdictRestsOnTheEvictionsThatTheWorkerFinds(t *testing.T) {
	log := slog.New(slog.DiscardHandler)
	audited, err := audit.Open(t.Context(), t.TempDir(), audit.Worker, config.Default().Audit, log)
	if err != nil {
		t.Fatal(err)
	}
	defer audited.Close()
	for _, c := range []struct {
		app    string
		record record
		rule   string
	}{
		{"application_1_1", record{}, "out_of_memory"},
		{"application_1_1", record{state: wire.AppState{Evictions: make([]wire.VictimEvent, 1)}}, "evicted"},
		{"application_1_1", record{err: errors.New("timed out")}, "evictions_unknown"},
		{"", record{}, "evictions_unknown"},
	} {
		p := &plane.Plane{Fleet: c.record, Audit: audited, Tracer: noop.NewTracerProvider().Tracer(""), Log: log}
		verdict, err := p.Judge(t.Context(), wire.DecideRerunInput{
			Submission: wire.Submission{Scheduler: wire.OnYARN, RerunSafe: true, MaxScale: wire.Scale{Driver: 4, Executor: 4}},
			Attempt:    wire.Attempt{App: c.app, Scale: wire.Scale{Driver: 1, Executor: 1}, Outcome: wire.AppFailed, Ended: true, Cause: wire.DriverMemory},
			Evictions:  new(0),
		})
		if err != nil || verdict.Rule != c.rule {
			t.Errorf("%+v gives %+v, %v", c, verdict, err)
		}
	}
}
