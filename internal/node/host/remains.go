package host

import (
	"errors"
	"fmt"
	"slices"

	"github.com/headroom-scheduler/headroom/internal/wire"
)

// Remains is what is left of a container that is being ended.
type Remains struct {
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

// Remains follows one container to its end. While the processes that are known last,
// it reads no others.
func (c *Containers) Remains(ref ContainerRef) (Remains, error) {
	known, err := c.track(ref)
	if err != nil {
		return Remains{}, err
	}
	left, err := c.remains(known)
	if err == nil && left.Gone {
		// It may be new to us, or have forked since we last looked.
		c.scanned = false
		if _, err = c.measure(known); err == nil || errors.Is(err, ErrNoProcess) {
			left, err = c.remains(known)
		}
	}
	if err != nil {
		return Remains{}, fmt.Errorf("follow %s: %w", ref.ID, err)
	}
	return left, nil
}

func (c *Containers) remains(known *container) (Remains, error) {
	if known.inCgroup {
		return c.remainsOfCgroup(known)
	}
	left := Remains{Gone: true}
	var visible int64
	for pid, member := range known.members.current {
		p, err := c.proc.process(&c.files, pid)
		if vanished(err) || err == nil && (p.started != member.started || p.finished()) {
			continue
		}
		if err != nil {
			return Remains{}, err
		}
		memory, err := c.proc.memory(&c.files, pid)
		if err != nil {
			return Remains{}, err
		}
		visible += memory
		// Having none also gives away one that began to exit between the two reads.
		left.Gone, left.Hiding, left.Running = false, left.Hiding || p.exiting || memory == 0, left.Running || !p.exiting
	}
	left.Visible = wire.MiBOf(visible)
	return left, nil
}

// remainsOfCgroup does not wait for the cgroup's memory, since its files on tmpfs stay charged to it.
func (c *Containers) remainsOfCgroup(known *container) (Remains, error) {
	used, _, err := known.group.memory(&c.files)
	if err == nil {
		err = c.listCgroup(known)
	}
	if vanished(err) || err == nil && len(known.pids)+len(known.leaving) == 0 {
		return Remains{Gone: true}, nil
	}
	return Remains{Visible: wire.MiBOf(used), Running: len(known.pids) > 0}, err
}

// listCgroup keeps track of those who have left the list and not yet freed their
// memory, since recent kernels leave out a process as soon as it starts to exit.
func (c *Containers) listCgroup(known *container) (err error) {
	if c.pids, err = appendMembers(c.pids[:0], &c.files, known.group.dir()); err != nil {
		return err
	}
	slices.Sort(c.pids)
	known.leaving = slices.DeleteFunc(append(known.leaving, known.pids...), func(pid int) bool {
		if _, listed := slices.BinarySearch(c.pids, pid); listed {
			return true
		}
		p, err := c.proc.process(&c.files, pid)
		return err != nil || !p.exiting || p.finished()
	})
	known.pids = append(known.pids[:0], c.pids...)
	return nil
}
