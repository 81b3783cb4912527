package sweep

import (
	"context"
	"slices"

	"github.com/headroom-scheduler/headroom/internal/control/nodeclient"
	"github.com/headroom-scheduler/headroom/internal/policy/rollout"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/fleetwire"
	"github.com/headroom-scheduler/headroom/internal/wire/nodewire"
)

// policiesPerSweep spreads a new policy, and the resizes that follow it, over time.
const policiesPerSweep = 500

// sendPolicy sends the policy to some of the nodes that lack it, and returns how many took it.
// Canaries come first, so that a rollback reaches them at once.
func (s *Sweeper) sendPolicy(ctx context.Context, listed []nodeclient.ListedNode, state fleetwire.FleetState) int {
	memos := map[wire.Node]nodewire.NodeMemo{}
	for _, m := range listed {
		memos[m.Node] = m.NodeMemo
	}
	outdated := func(canary bool) []wire.Node {
		return nodesWhere(listed, func(m nodeclient.ListedNode) bool { return m.Canary == canary && state.Policy.At().After(m.PolicyAt) })
	}
	due := slices.Concat(outdated(true), outdated(false))
	_, sent := s.callEach(ctx, "send the policy to", due[:min(len(due), policiesPerSweep)], func(ctx context.Context, node wire.Node) error {
		return s.Workflows.SendPolicy(ctx, node, rollout.PolicyFor(state, node.Host, memos[node]))
	})
	return sent
}
