package host

// OOMs is what the kernel's OOM killer has done between two counts.
type OOMs struct {
	// InNode counts the processes that it killed in the node, for whatever limit. For a
	// process tree it is the same as OnMachine.
	InNode, OnMachine int
	// Exhausted is true if a v2 cgroup that is the node, or one above it, ran out. On
	// v1 an Alarm says so, and for a whole host nothing does.
	Exhausted bool
}

// An OOMCounter follows the kernel's OOM killer. Before Linux 4.13 it counts nothing.
type OOMCounter struct {
	proc  procDir
	group cgroup
	files reader

	totals   map[string]int64 // by file and key, as last read
	counting bool
	stirred  bool // the machine's total rose at the last count
	// neighbour is the NodeManager through which the cgroup is read, until it has been seen to end.
	neighbour *Neighbour
}

// OOMCounter returns a counter that starts now. It may be used at the same time as n.
func (n *Node) OOMCounter() *OOMCounter {
	c := &OOMCounter{proc: n.proc, group: n.group, neighbour: n.neighbour, totals: map[string]int64{}, stirred: true}
	c.Count()
	c.counting = true
	return c
}

// Count returns what has happened since it was last called.
func (c *OOMCounter) Count() OOMs {
	found := OOMs{OnMachine: c.rise(c.totals, c.proc.file("vmstat"), "oom_kill")}
	// The kernel counts a kill for the machine just before it does so for the cgroup.
	look := found.OnMachine > 0 || c.stirred
	c.stirred = found.OnMachine > 0

	switch group := c.group.(type) {
	case cgroupV2:
		found.InNode = c.rise(c.totals, group.dir()+"/memory.events", "oom_kill")
		for dir := range group.at.lineage() {
			// The file without ".local" also counts the containers' own limits.
			if c.rise(c.totals, dir+"/memory.events.local", "oom") > 0 {
				found.Exhausted = true
			}
		}
	case cgroupV1:
		if look {
			found.InNode = c.riseBeneath(group.dir())
		}
	default:
		found.InNode = found.OnMachine
	}
	// A kill that ends the NodeManager also ends our view of its cgroup, so the coincidence has to do.
	if c.neighbour != nil && !c.neighbour.Running() {
		if c.neighbour = nil; found.OnMachine > 0 {
			found.InNode, found.Exhausted = found.OnMachine, true
		}
	}
	return found
}

// riseBeneath adds up a v1 subtree, where a kill counts only in the victim's own cgroup.
func (c *OOMCounter) riseBeneath(top string) (kills int) {
	vmstat := c.proc.file("vmstat") + "oom_kill"
	totals := map[string]int64{vmstat: c.totals[vmstat]} // Cgroups that have gone are forgotten.
	walkCgroups(top, func(dir string) { kills += c.rise(totals, dir+"/memory.oom_control", "oom_kill") })
	c.totals = totals
	return kills
}

// rise returns by how much a number has grown, and keeps it in totals.
func (c *OOMCounter) rise(totals map[string]int64, path, key string) int {
	file, before := c.files.keyed(path), c.totals[path+key]
	now := file.get(key)
	if file.err != nil {
		now = before
	}
	if totals[path+key] = now; !c.counting {
		return 0
	}
	return int(max(now-before, 0))
}

// Wake says what the kernel had to tell an Alarm.
type Wake struct {
	Hinted bool
	// Exhausted is true if a v1 cgroup that is the node, or one above it, ran out.
	Exhausted bool
}
