package roster

import (
	"context"
	"sync"
	"time"

	"github.com/headroom-scheduler/headroom/internal/cache"
	"github.com/headroom-scheduler/headroom/internal/control/nodeclient"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/nodewire"
)

const (
	queryConcurrency = 32
	queryTimeout     = 5 * time.Second
)

// Workflows answers for the nodes that Redis does not have.
type Workflows interface {
	Status(context.Context, wire.Node) (nodewire.NodeStatus, error)
}

// Nodes returns the members' names.
func Nodes(members []nodeclient.ListedNode) []wire.Node {
	nodes := make([]wire.Node, len(members))
	for i, m := range members {
		nodes[i] = m.Node
	}
	return nodes
}

// Rows describes each node by its view, and asks the workflows only of those without one.
func Rows(ctx context.Context, workflows Workflows, nodes []wire.Node, views map[wire.Node]cache.View) []Row {
	rows := make([]Row, len(nodes))
	var queries sync.WaitGroup
	slots := make(chan struct{}, queryConcurrency)
	for i, node := range nodes {
		if view, ok := views[node]; ok {
			rows[i] = OfView(node, view)
			continue
		}
		slots <- struct{}{}
		queries.Go(func() {
			defer func() { <-slots }()
			rows[i] = ask(ctx, workflows, node)
		})
	}
	queries.Wait()
	return rows
}

func ask(ctx context.Context, workflows Workflows, node wire.Node) Row {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	status, err := workflows.Status(ctx, node)
	if err != nil {
		return Row{Node: node, State: Unknown, Error: err.Error()}
	}
	return OfStatus(status)
}
