package host

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/headroom-scheduler/headroom/internal/node/kernelfile"
	"github.com/headroom-scheduler/headroom/internal/wire"
)

// Find lists the containers that may be running, without asking the NodeManager: those
// with a cgroup or a directory in nmPrivate, and those that still had processes at the
// last Read. If a place cannot be listed, it returns the rest with the error.
func (c *Containers) Find() ([]ContainerRef, error) {
	found := map[ContainerRef]bool{}
	var failure error
	list := func(dir, prefix string) []string {
		names, err := kernelfile.List(dir, prefix)
		if err != nil && !kernelfile.Vanished(err) {
			failure = cmp.Or(failure, fmt.Errorf("find containers: %w", err))
		}
		return names
	}
	collect := func(dir string) {
		for _, name := range list(dir, "container_") {
			if id, ok := wire.ParseContainerID(name); ok {
				found[ContainerRef{ID: name, App: id.App}] = true
			}
		}
	}

	if c.cgroups != nil {
		collect(c.cgroups.Below(c.parent).Dir())
	}
	for _, dir := range c.localDirs {
		for _, app := range list(dir+"/nmPrivate", "application_") {
			collect(dir + "/nmPrivate/" + app)
		}
	}
	for ref, known := range c.known {
		if known.hasProcesses {
			found[ref] = true
		}
	}
	return slices.SortedFunc(maps.Keys(found), func(a, b ContainerRef) int { return cmp.Compare(a.ID, b.ID) }), failure
}
