package cgroup

import (
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/moby/sys/mountinfo"
)

// Mounted returns the hierarchy of the memory controller in a mountinfo file, or nil if none is mounted.
// The mount points are taken from root: "" for this process's own, or another's /proc/<pid>/root.
//
// The library's own mode check would not do, since it looks only at this process's /sys/fs/cgroup.
func Mounted(mountinfoFile, root string) (Hierarchy, error) {
	mounts, err := readMounts(mountinfoFile, root)
	// A controller serves one version at a time, so on a hybrid machine the unified mount has no memory files.
	if memory := mounts.widest("cgroup", "memory"); memory.exists() {
		return hierarchyV1{
			memory:  memory,
			cpu:     mounts.widest("cgroup", "cpu"),
			cpuacct: mounts.widest("cgroup", "cpuacct"),
			cpuset:  mounts.widest("cgroup", "cpuset"),
		}, nil
	}
	if unified := mounts.widest("cgroup2", ""); unified.exists() {
		return hierarchyV2{unified}, nil
	}
	return nil, err
}

// requireName takes the result of looking for the memory cgroup in /proc/<pid>/cgroup.
func requireName(file, name string, err error) (string, error) {
	if err == nil && name == "" {
		err = fmt.Errorf("parse %s: no line for the memory controller", file)
	}
	return name, err
}

// A mount is one line of mountinfo.
type mount struct {
	fsType  string
	point   string   // where it is mounted
	root    string   // the cgroup that appears there
	options []string // on cgroup v1, these name the controllers
}

type mountTable []mount

// readMounts leaves out mounts that a later one covers. A procfs without mountinfo has no mounts.
func readMounts(path, root string) (visible mountTable, _ error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	all, err := mountinfo.GetMountsFromReader(file, mountinfo.FSTypeFilter("cgroup", "cgroup2"))
	if err != nil {
		return nil, fmt.Errorf("parse %s: %w", path, err)
	}
	for _, info := range all {
		m := mount{info.FSType, root + info.Mountpoint, info.Root, strings.Split(info.VFSOptions, ",")}
		visible = append(slices.DeleteFunc(visible, func(earlier mount) bool { return earlier.point == m.point }), m)
	}
	return visible, nil
}

// widest returns the mount that shows most of a hierarchy, or the zero mount. One
// whose root starts with "/.." is a last resort: it lies outside our cgroup
// namespace, so no path leads into it.
func (t mountTable) widest(fsType, controller string) mount {
	var best mount
	for _, m := range t {
		if m.fsType != fsType || controller != "" && !slices.Contains(m.options, controller) {
			continue
		}
		if !best.exists() || !m.outside() && (best.outside() || len(m.root) < len(best.root)) {
			best = m
		}
	}
	return best
}

func (m mount) exists() bool  { return m.point != "" }
func (m mount) outside() bool { return strings.HasPrefix(m.root+"/", "/../") }

// find locates a cgroup by its path in /proc/<pid>/cgroup. If the mount does not
// show that cgroup, it returns the mount's top and false.
func (m mount) find(name string) (location, bool) {
	rest, within := strings.CutPrefix(name+"/", strings.TrimSuffix(m.root, "/")+"/")
	if !m.exists() || !within || strings.HasPrefix(rest, "../") {
		return m.below(""), false
	}
	return m.below(rest), true
}

// below locates a cgroup by its path from the mount point.
func (m mount) below(name string) location {
	if !m.exists() {
		return location{}
	}
	return location{top: filepath.Clean(m.point), dir: filepath.Join(m.point, filepath.Clean("/"+name))}
}

// A location is a cgroup's directory in one mount. It is zero if there is no mount.
type location struct{ top, dir string }

// lineage yields the directory, then each one above it up to the mount point.
func (l location) lineage() iter.Seq[string] {
	return func(yield func(string) bool) {
		for dir := l.dir; dir != "" && yield(dir) && dir != l.top; {
			dir = filepath.Dir(dir)
		}
	}
}
