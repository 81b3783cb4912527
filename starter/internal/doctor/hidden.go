package doctor

import (
	"context"
	"slices"

	"github.com/headroom-scheduler/headroom/internal/node/host"
	"github.com/headroom-scheduler/headroom/internal/yarn"
)

// checkHidden fails if the NodeManager runs containers that it does not list. Other checks report any other failure.
func checkHidden(ctx context.Context, access *yarn.Access, containers *host.Containers) []finding {
	nm, err := access.NodeManager()
	if err != nil {
		return nil
	}
	found, _ := containers.Find()
	listed, err := nm.Containers(ctx)
	if err != nil {
		return nil
	}
	var unlisted []string
	for _, ref := range found {
		if !slices.ContainsFunc(listed, func(c yarn.Container) bool { return c.ID == ref.ID }) {
			unlisted = append(unlisted, ref.ID)
		}
	}
	switch hidden, err := nm.Hidden(ctx, unlisted); {
	case err != nil:
		return []finding{rightsCheck.fail(err.Error(), "call as a user in the NodeManager's yarn.admin.acl")}
	case len(hidden) > 0:
		return []finding{rightsCheck.explained(fail, yarn.ErrHidden.Error())}
	}
	return nil
}
