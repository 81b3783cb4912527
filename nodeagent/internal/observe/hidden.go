package observe

import (
	"cmp"
	"context"
	"slices"

	"github.com/headroom-scheduler/headroom/internal/node/host"
	"github.com/headroom-scheduler/headroom/internal/yarn"
)

// list measures the containers of the NodeManager's list. It checks that list against what is
// on the node, since YARN may hide containers from it. The caller holds o.listing.
func (o *Observer) list(ctx context.Context, side *nodeManagerSide) error {
	// In this order, a container that has only just started is not taken for a hidden one.
	found, unsearched := o.Containers.Find()
	listed, err := o.NodeManager.Containers(ctx)
	if err != nil {
		return err
	}

	hidden, doubt := o.hidden(ctx, found, listed)
	if doubt == nil && len(listed) == 0 {
		doubt = unsearched
	}
	side.at = o.Now()
	// With the hidden ones the node does not look empty. One that has no files yet is still missing.
	side.containers, side.unreadable = o.measure(append(listed, hidden...), side.at)
	side.unreadable = cmp.Or(doubt, side.unreadable)
	return nil
}

// hidden returns the unfinished containers that were found and not listed, with yarn.ErrHidden if there are any.
func (o *Observer) hidden(ctx context.Context, found []host.ContainerRef, listed []yarn.Container) ([]yarn.Container, error) {
	var unlisted []string
	finished := map[string]bool{}
	for _, ref := range found {
		if slices.ContainsFunc(listed, func(c yarn.Container) bool { return c.ID == ref.ID }) {
			continue
		}
		if finished[ref.ID] = true; !o.finished[ref.ID] {
			unlisted = append(unlisted, ref.ID)
		}
	}
	hidden, err := o.NodeManager.Hidden(ctx, unlisted)
	if err != nil {
		return nil, err
	}
	for _, c := range hidden {
		delete(finished, c.ID)
	}
	o.finished = finished
	if len(hidden) > 0 {
		return hidden, yarn.ErrHidden
	}
	return nil, nil
}
