package host

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/headroom-scheduler/headroom/internal/wire"
)

// treeScope is a node that consists of the NodeManager and its descendants.
type treeScope struct {
	pidFile string
	cgroups hierarchy // nil if none is mounted
	table   processTable
	tree    tree
	members roster
}

func (s *treeScope) narrow(files *reader, machine Reading) (Reading, error) {
	used, err := s.memory(files)
	if err != nil {
		return Reading{}, err
	}
	reading, err := s.confine(files, machine)
	reading.Used, reading.CPUTime = wire.MiBOf(used), s.members.cpuTime
	return reading, err
}

// memory is in bytes.
func (s *treeScope) memory(files *reader) (int64, error) {
	if err := s.tree.readPIDFile(files, s.pidFile); err != nil {
		return 0, err
	}
	if err := s.table.scan(files); err != nil {
		return 0, err
	}
	if err := s.tree.gather(files, &s.table, &s.members); err != nil {
		return 0, err
	}
	// Without the NodeManager, what is left of its tree may not be all that runs.
	if !s.tree.rootAlive {
		return 0, fmt.Errorf("%w: pid %d from %s has exited; start the NodeManager", ErrNoProcess, s.tree.root, s.pidFile)
	}
	return s.members.memory(files, s.table.proc)
}

// confine applies the limits of whatever cgroup the NodeManager is in.
func (s *treeScope) confine(files *reader, machine Reading) (Reading, error) {
	if s.cgroups == nil {
		return machine, nil
	}
	name, err := cgroupOf(files, s.table.proc, s.cgroups, strconv.Itoa(s.tree.root))
	if err != nil {
		return Reading{}, err
	}
	group, _ := s.cgroups.find(name)
	return confine(files, machine, group)
}

// cgroupOf returns the path of a process's memory cgroup.
func cgroupOf(files *reader, proc procDir, cgroups hierarchy, pid string) (string, error) {
	path := proc.file(pid + "/cgroup")
	text, err := files.read(path)
	if err != nil {
		return "", err
	}
	for line := range strings.Lines(string(text)) {
		_, line, _ = strings.Cut(strings.TrimSuffix(line, "\n"), ":")
		if controllers, name, ok := strings.Cut(line, ":"); ok && cgroups.holdsMemory(controllers) {
			return name, nil
		}
	}
	return "", garbled(path, text, "a line for the memory controller")
}
