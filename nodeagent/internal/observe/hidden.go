package observe

import (
	"context"
	"slices"

	"github.com/headroom-scheduler/headroom/internal/yarn"
)

// listing is the node's containers.
type listing struct {
	containers []yarn.Container
	// doubt is why there may be more of them.
	doubt error
}

// list checks the NodeManager's list against what is on the node, since YARN may hide
// containers from it. The caller holds o.listing.
func (o *Observer) list(ctx context.Context) (listing, error) {
	// In this order, a container that has only just started is not taken for a hidden one.
	found, unsearched := o.Containers.Find()
	listed, err := o.NodeManager.Containers(ctx)
	if err != nil {
		return listing{}, err
	}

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
		return listing{listed, err}, nil
	}
	for _, c := range hidden {
		delete(finished, c.ID)
	}
	o.finished = finished

	switch {
	case len(hidden) > 0:
		// With these the node does not look empty. One that has no files yet is still missing.
		return listing{append(listed, hidden...), yarn.ErrHidden}, nil
	case len(listed) == 0:
		return listing{doubt: unsearched}, nil
	}
	return listing{containers: listed}, nil
}
