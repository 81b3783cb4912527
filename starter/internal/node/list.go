package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/headroom-scheduler/headroom/internal/cache"
	"github.com/headroom-scheduler/headroom/internal/cli"
	"github.com/headroom-scheduler/headroom/internal/node/roster"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/starter/internal/session"
)

// list reads Redis, and asks the workflows only of nodes that are not there.
func list(ctx context.Context, s *session.Session, _ []string) error {
	members, err := s.Control.ListNodes(ctx)
	if err != nil {
		return err
	}
	nodes := roster.Nodes(members)
	views := fromCache(s, func(c *cache.Cache) (map[wire.Node]cache.View, error) { return c.Views(ctx, nodes) })

	rows := roster.Rows(ctx, s.Control, nodes, views)
	return cli.Report(s.Command, s.JSON, rows, func(w io.Writer) { describeRows(w, s.Config.Cluster, rows) })
}

// fromCache returns what Redis has, or nothing: no command depends on it.
func fromCache[T any](s *session.Session, read func(*cache.Cache) (T, error)) (value T) {
	c, err := cache.Open(s.Config.Redis)
	if err == nil {
		defer c.Close()
		value, err = read(c)
	}
	if err != nil && !errors.Is(err, cache.ErrNotConfigured) {
		s.Command.PrintErrf("warning: %v\n", err)
	}
	return value
}

func describeRows(w io.Writer, cluster string, rows []roster.Row) {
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
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%v\t%v\t%v\t%s\t%v\n", cli.Plain(r.Host), cli.Plain(string(r.State)), cli.Plain(string(r.Mode)),
			cli.Plain(cmp.Or(r.Class, "-")), r.Baseline, r.Capacity, r.Allocated, cli.Usage(r.Usage), age(r.Time))
	}
	if firstError != "" {
		fmt.Fprintf(w, "\nunknown: %s\n", cli.Plain(firstError))
	}
}

func age(t time.Time) time.Duration { return max(0, time.Since(t).Round(time.Second)) }
