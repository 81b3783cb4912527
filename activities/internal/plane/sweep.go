package plane

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"github.com/headroom-scheduler/headroom/internal/cache"
	"github.com/headroom-scheduler/headroom/internal/control/nodeclient"
	"github.com/headroom-scheduler/headroom/internal/policy/rollout"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/fleetwire"
	"github.com/headroom-scheduler/headroom/internal/wire/nodewire"
)

const (
	// sweepBudget is within the activity's timeout. What is left waits for the next sweep.
	sweepBudget = 20 * time.Second
	// informsPerSweep spreads a new policy, and the resizes that follow it, over time.
	informsPerSweep = 500
	// sweepsPerProbe is how often one node may be probed.
	sweepsPerProbe = 3
	// sweepsPerRound is how many it may take to probe every suspect, for a restore within two minutes at the default pace.
	sweepsPerRound = 5
)

// Sweep takes the fleet's vitals, has the agents probed that hold a lease or are in pods and show no
// sign of life, sees a stop through, hands the policy to the nodes that lack it, and posts the totals.
func (p *Plane) Sweep(ctx context.Context, state fleetwire.FleetState) (fleetwire.SweepResult, error) {
	ctx, cancel := context.WithTimeout(ctx, sweepBudget)
	defer cancel()
	members, err := p.Fleet.ListNodes(ctx)
	if err != nil {
		return fleetwire.SweepResult{}, err
	}
	now := time.Now().UTC()
	leased := nodesWhere(members, func(m nodeclient.ListedNode) bool { return m.Leased })
	watched := nodesWhere(members, func(m nodeclient.ListedNode) bool { return m.Leased || m.Ephemeral })
	following := nodesWhere(members, func(m nodeclient.ListedNode) bool { return m.Following })
	views := p.signsOfLife(ctx, watched)
	silent := func(nodes []wire.Node) []wire.Node {
		return slices.DeleteFunc(slices.Clone(nodes), func(node wire.Node) bool {
			_, alive := views[node]
			return alive
		})
	}
	swept := fleetwire.SweepResult{Nodes: len(members), Leased: len(leased), Silent: len(silent(leased)), Next: wire.Duration(p.settings.Load().SweepInterval)}
	p.examine(&swept, members, state, now)

	// Side by side, so that slow probes cannot hold up a policy, nor the other way round.
	var errands sync.WaitGroup
	errands.Go(func() { swept.PoliciesSent = p.inform(ctx, members, state) })
	errands.Go(func() { swept.Holders = p.chooseHolders(ctx, members, state.Limits.FloorHolders, now) })
	errands.Go(func() { swept.LedgerUpdatedAt = p.post(ctx, members, state.LedgerUpdatedAt, now) })
	if state.Limits.Stop != nil {
		p.halt(ctx, &swept, leased, views, state)
	} else {
		errands.Go(func() { p.follow(ctx, silent(following)) })
		suspects := slices.DeleteFunc(silent(watched), func(node wire.Node) bool { return slices.Contains(following, node) })
		swept.Probed, swept.Cursor = p.probeInTurn(ctx, suspects, state.Cursor)
	}
	errands.Wait()
	p.Swept(swept)
	return swept, nil
}

// follow takes the next step for nodes that follow their allocation down without an agent.
func (p *Plane) follow(ctx context.Context, nodes []wire.Node) {
	// If the sweep's time runs out, it must not be for the same nodes each time.
	rand.Shuffle(len(nodes), func(i, j int) { nodes[i], nodes[j] = nodes[j], nodes[i] })
	p.each(ctx, "follow", nodes, func(ctx context.Context, node wire.Node) error {
		return p.Fleet.EndLease(ctx, node, wire.Note{Reason: "the node's lease has ended, and its agent is silent"})
	})
}

// probeInTurn has some of the suspects probed, and returns how many, with the host of the last.
func (p *Plane) probeInTurn(ctx context.Context, suspects []wire.Node, cursor string) (probed int, last string) {
	tried, probed, last := p.eachInTurn(ctx, "probe", suspects, cursor, p.settings.Load().ProbesPerSweep, p.probe)
	if len(suspects) > sweepsPerRound*tried {
		p.Log.Warn("too many suspects to probe in good time; mend Redis, or raise worker.probes_per_sweep", "suspects", len(suspects), "probed", tried)
	}
	return probed, last
}

// inform hands the policy to some of the nodes that lack it, and returns how many took it. Canaries come first, for a rollback's sake.
func (p *Plane) inform(ctx context.Context, members []nodeclient.ListedNode, state fleetwire.FleetState) int {
	memos := map[wire.Node]nodewire.NodeMemo{}
	for _, m := range members {
		memos[m.Node] = m.NodeMemo
	}
	outdated := func(canary bool) []wire.Node {
		return nodesWhere(members, func(m nodeclient.ListedNode) bool { return m.Canary == canary && state.Policy.At().After(m.PolicyAt) })
	}
	due := slices.Concat(outdated(true), outdated(false))
	_, informed := p.each(ctx, "inform", due[:min(len(due), informsPerSweep)], func(ctx context.Context, node wire.Node) error {
		return p.Fleet.SendPolicy(ctx, node, rollout.PolicyFor(state, node.Host, memos[node]))
	})
	return informed
}

func nodesWhere(members []nodeclient.ListedNode, keep func(nodeclient.ListedNode) bool) (nodes []wire.Node) {
	for _, m := range members {
		if keep(m) {
			nodes = append(nodes, m.Node)
		}
	}
	return nodes
}

// signsOfLife returns the views of the nodes that have a liveness key. Without Redis, none has.
func (p *Plane) signsOfLife(ctx context.Context, nodes []wire.Node) map[wire.Node]cache.View {
	views, err := p.Cache.Views(ctx, nodes)
	down := err != nil && !errors.Is(err, cache.ErrNotConfigured)
	if wasDown := p.cacheDown.Swap(down); down && !wasDown {
		p.Log.Warn("no liveness keys; probing agents instead", "error", err)
	}
	return views
}

// probe begins the trace that ends, if the agent is dead, in its node's restore.
func (p *Plane) probe(ctx context.Context, node wire.Node) error {
	ctx, span := p.Tracer.Start(ctx, "probe", trace.WithNewRoot(), trace.WithAttributes(
		attribute.String("headroom.cluster", node.Cluster), attribute.String("headroom.host", node.Host)))
	defer span.End()
	settings := p.settings.Load()
	return p.Fleet.Probe(ctx, node, nodewire.ProbeRequest{
		Timeout:     wire.Duration(settings.ProbeTimeout),
		Spacing:     wire.Duration(sweepsPerProbe * settings.SweepInterval),
		RetireAfter: wire.Duration(settings.RetireAfter),
	})
}
