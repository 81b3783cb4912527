package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/headroom-scheduler/headroom/internal/cache"
	"github.com/headroom-scheduler/headroom/internal/cli"
	"github.com/headroom-scheduler/headroom/internal/control"
	"github.com/headroom-scheduler/headroom/internal/policy"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/starter/internal/session"
)

const (
	queryConcurrency = 32
	queryTimeout     = 5 * time.Second
)

// row is a node in brief.
type row struct {
	wire.Node
	// State is ok, shrunk (under its baseline), paused, draining, tainted, stopped, waived (tainted, and kept open
	// by max_closed), silent, new, unknown, or YARN's word for a node that is out of service.
	State     string          `json:"state"`
	Mode      wire.Mode       `json:"mode,omitempty"`
	Class     string          `json:"class,omitempty"`
	Baseline  wire.Size       `json:"baseline,omitzero"`
	Capacity  wire.Size       `json:"capacity,omitzero"`
	Allocated wire.Size       `json:"allocated,omitzero"`
	Usage     wire.Usage      `json:"node_usage"`
	Taints    []wire.TaintKey `json:"taints,omitempty"`
	// Time is that of the reading: seconds old from Redis, and else that of the last report.
	Time  time.Time `json:"time,omitzero"`
	Error string    `json:"error,omitempty"`
}

func rowOf(node wire.Node, view cache.View) row {
	r := view.Reading
	state := "ok"
	switch {
	case !r.InService():
		state = strings.ToLower(r.State)
	case r.Paused:
		state = "paused"
	case slices.Contains(r.Taints, wire.NeedToStopTaint):
		state = "draining"
	case len(r.Taints) > 0:
		state = "tainted"
	case r.Stopped:
		state = "stopped"
	case len(r.Waived) > 0:
		state = "waived"
	case r.Baseline.Exceeds(r.Capacity):
		state = "shrunk"
	}
	return row{
		Node: node, State: state, Mode: view.Mode, Class: view.Class, Time: view.Time,
		Baseline: r.Baseline, Capacity: r.Capacity, Allocated: r.Allocated, Usage: r.NodeUsage, Taints: slices.Concat(r.Taints, r.Waived),
	}
}

// rowOfStatus describes a node by what its workflow knows.
func rowOfStatus(status wire.NodeStatus) row {
	if status.Last == nil {
		r := row{Node: status.Node, State: "new"}
		if status.Pause != nil {
			r.State = "paused"
		}
		return r
	}
	view := cache.View{Time: status.ReportedAt, Mode: status.Last.Mode, Class: status.Last.Class, Reading: status.Last.Inputs}
	view.Reading.Capacity, view.Reading.Paused = status.Intended, status.Pause != nil
	if view.Reading.Taints = policy.Keys(status.Taints, nil, nil); len(view.Reading.Waived) > 0 && !policy.Manual(status.Taints, nil) {
		view.Reading.Taints, view.Reading.Waived = nil, view.Reading.Taints
	} else {
		view.Reading.Waived = nil
	}
	r := rowOf(status.Node, view)
	if !status.SilentSince.IsZero() {
		r.State = "silent"
	}
	return r
}

// list reads Redis, and asks the workflows only of nodes that are not there.
func list(ctx context.Context, s *session.Session, _ []string) error {
	members, err := s.Control.Members(ctx)
	if err != nil {
		return err
	}
	nodes := nodesOf(members)
	views := fromCache(s, func(c *cache.Cache) (map[wire.Node]cache.View, error) { return c.Views(ctx, nodes) })

	rows := make([]row, len(nodes))
	var queries sync.WaitGroup
	slots := make(chan struct{}, queryConcurrency)
	for i, node := range nodes {
		if view, ok := views[node]; ok {
			rows[i] = rowOf(node, view)
			continue
		}
		slots <- struct{}{}
		queries.Go(func() {
			defer func() { <-slots }()
			rows[i] = queryRow(ctx, s, node)
		})
	}
	queries.Wait()
	return cli.Report(s.Command, s.JSON, rows, func(w io.Writer) { describeRows(w, s.Config.Cluster, rows) })
}

func nodesOf(members []control.Member) []wire.Node {
	nodes := make([]wire.Node, len(members))
	for i, m := range members {
		nodes[i] = m.Node
	}
	return nodes
}

func queryRow(ctx context.Context, s *session.Session, node wire.Node) row {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	status, err := s.Control.Status(ctx, node)
	if err != nil {
		return row{Node: node, State: "unknown", Error: err.Error()}
	}
	return rowOfStatus(status)
}

// fromCache returns what Redis has, or nothing: no command depends on it.
func fromCache[T any](s *session.Session, read func(*cache.Cache) (T, error)) (value T) {
	c, err := cache.Open(s.Config.RedisURL)
	if err == nil {
		defer c.Close()
		value, err = read(c)
	}
	if err != nil && !errors.Is(err, cache.ErrNotConfigured) {
		s.Command.PrintErrf("warning: %v\n", err)
	}
	return value
}

func describeRows(w io.Writer, cluster string, rows []row) {
	if len(rows) == 0 {
		fmt.Fprintf(w, "cluster %s has no nodes; start `headroom agent` on one\n", cluster)
		return
	}
	fmt.Fprintln(w, "HOST\tSTATE\tMODE\tCLASS\tBASELINE\tCAPACITY\tALLOCATED\tUSED\tAGE")
	var firstError string
	for _, r := range rows {
		if firstError = cmp.Or(firstError, r.Error); r.Time.IsZero() {
			fmt.Fprintf(w, "%s\t%s%s\n", cli.Plain(r.Host), r.State, strings.Repeat("\t-", 7))
			continue
		}
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%v\t%v\t%v\t%s\t%v\n", cli.Plain(r.Host), cli.Plain(r.State), cli.Plain(string(r.Mode)),
			cli.Plain(cmp.Or(r.Class, "-")), r.Baseline, r.Capacity, r.Allocated, cli.Usage(r.Usage), age(r.Time))
	}
	if firstError != "" {
		fmt.Fprintf(w, "\nunknown: %s\n", cli.Plain(firstError))
	}
}

func age(t time.Time) time.Duration { return max(0, time.Since(t).Round(time.Second)) }
