package sweep

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/headroom-scheduler/headroom/internal/control/nodeclient"
	"github.com/headroom-scheduler/headroom/internal/policy/fleet"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
	"github.com/headroom-scheduler/headroom/internal/yarn"
)

// candidatesPerSweep is how many further nodes a sweep reads while it has too few floor holders.
const candidatesPerSweep = 8

// chooseHolders checks the floor holders, and names others if there are too few. A floor holder stays large
// enough for the largest container request, so that YARN accepts such requests while other nodes shrink further.
func (s *Sweeper) chooseHolders(ctx context.Context, listed []nodeclient.ListedNode, old capacitywire.FloorHolders, now time.Time) capacitywire.FloorHolders {
	listed = slices.DeleteFunc(slices.Clone(listed), func(m nodeclient.ListedNode) bool {
		return m.Totals == nil || m.Totals.Floor == 0 || !fleet.Present(m.NodeMemo, now)
	})
	search := fleet.HolderSearch{Nodes: len(listed)}
	for _, m := range listed {
		search.Largest = max(search.Largest, m.Totals.Floor)
	}
	named := func(m nodeclient.ListedNode) bool { _, ok := old.Find(m.Host); return ok }
	search.Candidates, search.Unread = s.readCandidates(ctx, nodesWhere(listed, named))
	next, short := fleet.ChooseHolders(old, search, now)
	if !short {
		return next
	}

	large := nodesWhere(listed, func(m nodeclient.ListedNode) bool { return !named(m) && m.Totals.Floor == search.Largest })
	if len(large) > candidatesPerSweep {
		// Each sweep looks elsewhere, since a whole rack may be drained.
		from := int(now.UnixMilli() % int64(len(large)))
		large = slices.Concat(large[from:], large[:from])[:candidatesPerSweep]
	}
	further, _ := s.readCandidates(ctx, large)
	search.Candidates = append(search.Candidates, further...)
	next, _ = fleet.ChooseHolders(old, search, now)
	return next
}

// readCandidates returns those of the nodes that could be read, in order, and the hosts of the rest.
func (s *Sweeper) readCandidates(ctx context.Context, nodes []wire.Node) (candidates []fleet.Candidate, unread []string) {
	var read sync.Map
	s.callEach(ctx, "check the floor of", nodes, func(ctx context.Context, node wire.Node) error {
		candidate, err := s.readCandidate(ctx, node)
		if err == nil {
			read.Store(node, candidate)
		}
		return err
	})
	for _, node := range nodes {
		if candidate, ok := read.Load(node); ok {
			candidates = append(candidates, candidate.(fleet.Candidate))
		} else {
			unread = append(unread, node.Host)
		}
	}
	return candidates, unread
}

func (s *Sweeper) readCandidate(ctx context.Context, node wire.Node) (fleet.Candidate, error) {
	c := fleet.Candidate{Host: node.Host}
	status, err := s.Workflows.Status(ctx, node)
	if err != nil || status.Last == nil {
		return c, err
	}
	rm, err := s.YARN.ResourceManager(status.YARN.ResourceManagers...)
	if err != nil {
		return c, err
	}
	inYARN, err := rm.Node(ctx, status.YARN.NodeID)
	if errors.Is(err, yarn.ErrUnknownNode) {
		return c, nil
	}
	c.Floors = status.Last.Inputs.Floors
	c.Keeps = inYARN.State == yarn.Running && c.Floors.Full > 0 && inYARN.Capacity.Memory >= c.Floors.Full
	c.Troubled = len(status.Taints) > 0 || status.Evicting != "" || !status.SilentSince.IsZero()
	return c, err
}
