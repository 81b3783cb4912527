package host

import (
	"errors"
	"fmt"
	"slices"

	"github.com/headroom-scheduler/headroom/internal/node/cgroup"
	"github.com/headroom-scheduler/headroom/internal/node/kernelfile"
	"github.com/headroom-scheduler/headroom/internal/wire"
)

// Ending is what is left of a container that is being ended.
type Ending struct {
	// Gone is true once it has no process that could still free memory.
	Gone bool
	// Visible is the memory that it can be seen to hold.
	Visible wire.MiB
	// Hiding is true if it may hold more. A process shows no memory from the moment that it
	// starts to exit, and then takes 100 ms or more to free each GiB.
	Hiding bool
	// Running is true if one of its processes has not started to exit.
	Running bool
}

// Ending follows one container to its end. While the processes that are known last,
// it reads no others.
func (c *Containers) Ending(ref ContainerRef) (Ending, error) {
	known, err := c.track(ref)
	if err != nil {
		return Ending{}, err
	}
	left, err := c.ending(known)
	if err == nil && left.Gone {
		// It may be new to us, or have forked since we last looked.
		c.scanned = false
		if _, err = c.measure(known); err == nil || errors.Is(err, ErrNoProcess) {
			left, err = c.ending(known)
		}
	}
	if err != nil {
		return Ending{}, fmt.Errorf("follow %s: %w", ref.ID, err)
	}
	return left, nil
}

func (c *Containers) ending(known *container) (Ending, error) {
	if known.inCgroup {
		return c.endingOfCgroup(known)
	}
	left := Ending{Gone: true}
	var visible int64
	for member := range known.members.All() {
		p, err := c.procfs.Process(member.PID)
		if kernelfile.Vanished(err) || err == nil && (p.Started != member.Started || p.Finished()) {
			continue
		}
		if err != nil {
			return Ending{}, err
		}
		memory, err := c.procfs.MemoryOf(member.PID)
		if err != nil {
			return Ending{}, err
		}
		visible += memory
		// A process without memory began to exit between the two reads.
		left.Gone, left.Hiding, left.Running = false, left.Hiding || p.Exiting || memory == 0, left.Running || !p.Exiting
	}
	left.Visible = wire.MiBOf(visible)
	return left, nil
}

// endingOfCgroup does not wait for the cgroup's memory, since its files on tmpfs stay charged to it.
func (c *Containers) endingOfCgroup(known *container) (Ending, error) {
	used, err := known.group.ContainerMemory()
	if err == nil {
		err = c.listCgroup(known)
	}
	if kernelfile.Vanished(err) || err == nil && len(known.pids)+len(known.exiting) == 0 {
		return Ending{Gone: true}, nil
	}
	return Ending{Visible: wire.MiBOf(used), Running: len(known.pids) > 0}, err
}

// listCgroup keeps track of the processes that have left the list and not yet freed their
// memory, since recent kernels leave out a process as soon as it starts to exit.
func (c *Containers) listCgroup(known *container) error {
	pids, err := cgroup.PIDs(known.group)
	if err != nil {
		return err
	}
	slices.Sort(pids)
	known.exiting = slices.DeleteFunc(append(known.exiting, known.pids...), func(pid int) bool {
		if _, listed := slices.BinarySearch(pids, pid); listed {
			return true
		}
		p, err := c.procfs.Process(pid)
		return err != nil || !p.Exiting || p.Finished()
	})
	known.pids = pids
	return nil
}
