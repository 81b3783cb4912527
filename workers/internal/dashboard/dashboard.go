// Package dashboard is the worker's read-only view of a cluster: HTML and SVG made on the
// server, without scripts. Every page is drawn from a snapshot, so none waits for Temporal.
package dashboard

import (
	"context"
	"embed"
	"net/http"
	"time"

	"github.com/headroom-scheduler/headroom/internal/cache"
	"github.com/headroom-scheduler/headroom/internal/config"
	"github.com/headroom-scheduler/headroom/internal/control/nodeclient"
	"github.com/headroom-scheduler/headroom/internal/node/roster"
	"github.com/headroom-scheduler/headroom/internal/policy/totals"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/evictionwire"
	"github.com/headroom-scheduler/headroom/internal/wire/fleetwire"
	"github.com/headroom-scheduler/headroom/internal/wire/rolloutwire"
	"github.com/headroom-scheduler/headroom/internal/wire/totalswire"
	"github.com/headroom-scheduler/headroom/workers/internal/dashboard/snapshot"
)

//go:embed templates static
var files embed.FS

const (
	securityPolicy = "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

	answerTimeout = 5 * time.Second
	readTimeout   = time.Minute
)

// Workflows is what the dashboard asks of Temporal. None of it changes anything.
type Workflows interface {
	roster.Workflows
	FleetLimits(context.Context) (fleetwire.Limits, error)
	ListNodes(context.Context) ([]nodeclient.ListedNode, error)
	FleetHealth(context.Context) (fleetwire.Health, error)
	Ledger(ctx context.Context, month string) (totalswire.Ledger, error)
	Totals(ctx context.Context, members []nodeclient.ListedNode, now time.Time) (totalswire.Rows, error)
	History(context.Context, wire.Node) ([]eventwire.Event, error)
	Evictions(ctx context.Context, app string) (evictionwire.AppState, error)
	JobDays(ctx context.Context, from, to time.Time) (totalswire.JobDays, error)
	Rollout(context.Context, rolloutwire.Subject) (rolloutwire.Rollout, error)
}

// Cache is what it asks of Redis.
type Cache interface {
	Views(context.Context, []wire.Node) (map[wire.Node]cache.View, error)
	Samples(context.Context, wire.Node) ([]cache.Sample, error)
}

type dashboard struct {
	cluster   string
	workflows Workflows
	cache     Cache
	templates templates

	fleet    *snapshot.Store[struct{}, restrained[fleetView]]
	nodes    *snapshot.Store[string, restrained[node]]
	spark    *snapshot.Store[int, restrained[totals.JobReport]]
	apps     *snapshot.Store[string, restrained[application]]
	rollouts *snapshot.Store[struct{}, restrained[[]rolloutView]]
}

// New returns the dashboard of a cluster. Its reads end with the context.
func New(ctx context.Context, cfg config.Config, workflows Workflows, redis Cache) http.Handler {
	d := &dashboard{cluster: cfg.Cluster, workflows: workflows, cache: redis, templates: parseTemplates(cfg.Dashboard)}
	d.fleet = store(ctx, workflows, d.readFleet, func(f fleetView) bool { return len(f.Rows) == 0 })
	d.nodes = store(ctx, workflows, d.readNode, func(n node) bool { return n.missing })
	d.spark = store(ctx, workflows, d.readSpark, func(r totals.JobReport) bool { return len(r.Days) == 0 })
	d.apps = store(ctx, workflows, d.readApp, application.Blank)
	d.rollouts = store(ctx, workflows, d.readRollouts, func(r []rolloutView) bool { return len(r) == 0 })

	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", d.serveFleet)
	mux.HandleFunc("GET /nodes/{host}", d.serveNode)
	mux.HandleFunc("GET /spark", d.serveSpark)
	mux.HandleFunc("GET /apps", d.findApp)
	mux.HandleFunc("GET /apps/{id}", d.serveApp)
	mux.HandleFunc("GET /rollouts", d.serveRollouts)
	mux.Handle("GET /static/{file}", http.FileServerFS(files))
	mux.HandleFunc("GET /", func(w http.ResponseWriter, r *http.Request) {
		d.refuse(w, r, http.StatusNotFound, "No such page", "The dashboard has the fleet and its nodes, Spark and its applications, and rollouts.")
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", securityPolicy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Referrer-Policy", "no-referrer")
		w.Header().Set("Cache-Control", "no-store")
		mux.ServeHTTP(w, r)
	})
}

// restrained is a value, with what held the fleet back when it was read.
type restrained[Value any] struct {
	value       Value
	fleetLimits fleetwire.Limits
	// blank is true if the value says that there is nothing.
	blank bool
}

// store begins each read with the restraint, which every page shows. That call is cheap, so it
// soon finds that Temporal is down, where a long one would be retried until its own deadline.
func store[Key comparable, Value any](ctx context.Context, workflows Workflows, read func(context.Context, Key) (Value, error), blank func(Value) bool) *snapshot.Store[Key, restrained[Value]] {
	return snapshot.New(ctx, func(ctx context.Context, key Key) (d restrained[Value], err error) {
		asking, cancel := context.WithTimeout(ctx, answerTimeout)
		defer cancel()
		if d.fleetLimits, err = workflows.FleetLimits(asking); err != nil {
			return d, err
		}
		reading, cancel := context.WithTimeout(ctx, readTimeout)
		defer cancel()
		d.value, err = read(reading, key)
		d.blank = blank(d.value)
		return d, err
	})
}
