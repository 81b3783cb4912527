package process

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strconv"

	"github.com/headroom-scheduler/headroom/internal/wire"
)

// Child makes a cgroup beneath c, with a memory limit of its own unless that is 0. Remove it
// before c. On cgroup v2, c can then hold no process itself.
func (c *Cgroup) Child(name string, limit wire.MiB) (*Cgroup, error) {
	_ = c.write("cgroup.subtree_control", "+memory") // Only v2 has it, and needs it.
	child := &Cgroup{path: path.Join(c.path, name), dir: filepath.Join(c.dir, name), files: c.files}
	if err := os.Mkdir(child.dir, 0o755); err != nil {
		return nil, fmt.Errorf("make a cgroup: %w", err)
	}
	if limit > 0 {
		if err := child.write(c.files.limit, strconv.FormatInt(limit.Bytes(), 10)); err != nil {
			return nil, errors.Join(fmt.Errorf("limit cgroup %s: %w", name, err), child.Remove())
		}
	}
	return child, nil
}

// Add moves a process into the cgroup. The memory that it has already stays charged where it was.
func (c *Cgroup) Add(pid int) error { return c.write("cgroup.procs", strconv.Itoa(pid)) }

// Dir returns the cgroup's directory.
func (c *Cgroup) Dir() string { return c.dir }
