// Package simulate runs real agents on simulated nodes, thousands to a process. Each has
// its own connection to Temporal, workflow and queue. They share Redis and an audit log.
package simulate

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/headroom-scheduler/headroom/activities"
	"github.com/headroom-scheduler/headroom/internal/config"
	"github.com/headroom-scheduler/headroom/internal/control"
	"github.com/headroom-scheduler/headroom/internal/daemon"
	"github.com/headroom-scheduler/headroom/internal/simulation"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/nodeagent/internal/agent"
	"github.com/headroom-scheduler/headroom/nodeagent/internal/observe"
)

// Agents start a few at a time, as fast as the control plane takes them in.
const (
	startingAtOnce = 16
	startPatience  = 15 * time.Second
)

// Fleet is a simulation.
type Fleet struct {
	Cluster *simulation.Cluster
	Config  config.Config
	Daemon  *daemon.Daemon
	// Serve returns what serves an agent's queue.
	Serve func(*control.Client, wire.Node, activities.Agent) *control.Server

	mu      sync.Mutex
	members []*member
}

// Run runs the agents until the context ends, and each has given its extra capacity back.
func (f *Fleet) Run(ctx context.Context) error {
	stop, err := f.listen(ctx)
	if err != nil {
		return err
	}
	defer stop()
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	defer running.Wait()
	defer cancel()

	starting := make(chan struct{}, startingAtOnce)
	for _, node := range f.Cluster.Nodes {
		select {
		case starting <- struct{}{}:
		case <-ctx.Done():
			return nil
		}
		m, err := f.enlist(ctx, node)
		if err != nil {
			return err
		}
		running.Go(func() { m.run(ctx) })
		running.Go(func() {
			select {
			case <-m.answered:
			case <-time.After(startPatience):
			case <-ctx.Done():
			}
			<-starting
		})
	}
	<-ctx.Done()
	return nil
}

// listen serves the ResourceManager where the config says that it is.
func (f *Fleet) listen(ctx context.Context) (stop func(), err error) {
	var address *url.URL
	if urls := f.Config.YARN.ResourceManagers; len(urls) == 1 {
		address, _ = url.Parse(urls[0]) // the config has checked it
	}
	if address == nil || !net.ParseIP(address.Hostname()).IsLoopback() {
		return nil, errors.New(`a simulation serves its own ResourceManager; set yarn.resourcemanagers to something like ["http://127.0.0.1:8088"]`)
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address.Host)
	if err != nil {
		return nil, fmt.Errorf("serve the simulated ResourceManager: %w", err)
	}
	mux := http.NewServeMux()
	f.Cluster.Route(mux)
	f.Cluster.RouteStatus(mux, f.describe)
	server := &http.Server{Handler: mux, ReadHeaderTimeout: 5 * time.Second}
	go func() { _ = server.Serve(listener) }() // it ends at Close
	return func() { _ = server.Close() }, nil
}

func (f *Fleet) enlist(ctx context.Context, node *simulation.Node) (*member, error) {
	d, cfg, name := f.Daemon, f.Config, wire.Node{Cluster: f.Config.Cluster, Host: node.Host}
	cfg.Node, cfg.Record = config.Node{Name: node.Host, Class: node.Class}, config.Record{}
	log := d.Log.With("node", node.Host)
	client, err := control.Dial(cfg, log, d.Tracer)
	if err != nil {
		return nil, err
	}
	m := &member{client: client, answered: make(chan struct{})}
	m.Agent, err = agent.New(ctx, agent.Parts{
		Node: name, Guard: simulation.Guard{Node: node}, YARN: node.ResourceManager(), Control: m, Cache: d.Cache, Profiles: d.Cache,
		Dir: noDisk{}, Audit: d.Audit, Tracer: d.Tracer, Log: log, Now: time.Now,
		Observer: observe.New(observe.Sources{
			Host: simulation.Kernel{Node: node}, Containers: simulation.Cgroups{Node: node},
			NodeManager: simulation.NodeManager{Node: node}, ResourceManager: node.ResourceManager(),
			Now: time.Now, ResourceManagers: cfg.YARN.ResourceManagers, Window: cfg.Agent.Window,
		}),
	}, cfg)
	if err != nil {
		client.Close()
		return nil, err
	}
	m.server = f.Serve(client, name, m)
	f.mu.Lock()
	defer f.mu.Unlock()
	f.members = append(f.members, m)
	return m, nil
}

func (m *member) run(ctx context.Context) {
	defer m.client.Close()
	var serving sync.WaitGroup
	defer serving.Wait()
	serving.Go(func() { m.server.Run(ctx) })
	if err := m.Run(ctx); err != nil {
		m.Log.Error("the agent failed", "error", err)
	}
}

func (f *Fleet) describe(ctx context.Context, s *simulation.Status, since time.Time) {
	f.mu.Lock()
	members := f.members
	f.mu.Unlock()
	for _, m := range members {
		if !m.started() {
			continue
		}
		took, stranded := m.since(ctx, since)
		if s.Started, s.Resizes = s.Started+1, append(s.Resizes, took...); stranded != "" {
			s.Stranded[m.Node.Host] = stranded
		}
	}
}
