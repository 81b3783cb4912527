package diagnose

import (
	"context"
	"log/slog"
	"os"
	"strings"
	"time"

	"go.opentelemetry.io/otel/trace/noop"

	"github.com/headroom-scheduler/headroom/internal/cli"
	"github.com/headroom-scheduler/headroom/internal/config"
	"github.com/headroom-scheduler/headroom/internal/control"
	"github.com/headroom-scheduler/headroom/internal/spark/sparklog"
	"github.com/headroom-scheduler/headroom/internal/wire/evictionwire"
)

// recordsWithin is for all applications together.
const recordsWithin = 5 * time.Second

// withRecords diagnoses each application, and asks for the agents' record of any whose logs show a kill with no cause.
func withRecords(ctx context.Context, examiner *sparklog.Examiner, load func() (config.Config, error)) []sparklog.Diagnosis {
	ctx, cancel := context.WithTimeout(ctx, recordsWithin)
	defer cancel()
	unread := map[string]error{}
	for _, d := range examiner.Diagnoses() {
		if d.Unexplained && strings.HasPrefix(d.App, "application_") {
			record, err := recordOf(ctx, d.App, load)
			unread[d.App] = err
			examiner.AddRecord(record)
		}
	}
	diagnoses := examiner.Diagnoses()
	for i, d := range diagnoses {
		if err := unread[d.App]; err != nil {
			diagnoses[i].Notes = append(diagnoses[i].Notes, "it is not known whether the kernel killed for a container's own limit: "+cli.Plain(err.Error()))
		}
	}
	return diagnoses
}

// recordOf returns an empty record where nothing names a control plane.
func recordOf(ctx context.Context, app string, load func() (config.Config, error)) (evictionwire.AppState, error) {
	cfg, err := load()
	if err != nil || cfg.File == "" && os.Getenv("TEMPORAL_ADDRESS") == "" {
		return evictionwire.AppState{}, err
	}
	client, err := control.Dial(cfg, slog.New(slog.DiscardHandler), noop.NewTracerProvider().Tracer(""))
	if err != nil {
		return evictionwire.AppState{}, err
	}
	defer client.Close()
	return client.Evictions(ctx, app)
}
