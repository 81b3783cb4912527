package host

import (
	"errors"
	"iter"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// A mount is one line of mountinfo.
type mount struct {
	fsType  string
	point   string   // where it is mounted
	root    string   // the cgroup that appears there
	options []string // on cgroup v1, these name the controllers
}

type mountTable []mount

// readMounts leaves out mounts that a later one covers. A procfs without
// mountinfo has no mounts.
func readMounts(path string) (mountTable, error) {
	all, err := parseMountinfo(path)
	if errors.Is(err, syscall.ENOENT) {
		return nil, nil
	}
	var visible mountTable
	for _, m := range all {
		visible = slices.DeleteFunc(visible, func(earlier mount) bool { return earlier.point == m.point })
		visible = append(visible, m)
	}
	return visible, err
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

// hidePIDs reports whether the procfs at path is mounted with hidepid.
func (t mountTable) hidePIDs(path string) bool {
	return slices.ContainsFunc(t, func(m mount) bool {
		return m.point == filepath.Clean(path) && slices.ContainsFunc(m.options, func(option string) bool {
			return strings.HasPrefix(option, "hidepid=")
		})
	})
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
