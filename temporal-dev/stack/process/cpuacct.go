package process

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// AccountCPU has the kernel add up the cgroup's CPU time too, as it does for a pod.
// On v1 that takes a second cgroup at the same path in the cpuacct hierarchy, which must lie
// beneath this process's own cgroup there. Call it before anything starts in the cgroup.
func (c *Cgroup) AccountCPU() error {
	if err := c.makeCPUDirs(); err != nil {
		return errors.Join(fmt.Errorf("account the CPU time of %s: %w", c.path, err), c.removeCPUDirs())
	}
	return nil
}

func (c *Cgroup) makeCPUDirs() error {
	own, err := ownCPUAccount()
	if own == nil {
		return err
	}
	rest, err := filepath.Rel(own.path, c.path)
	if err != nil || !filepath.IsLocal(rest) {
		return fmt.Errorf("that path is not beneath this process's cpuacct cgroup, %s", own.path)
	}
	dir := own.dir
	for name := range strings.SplitSeq(rest, "/") {
		dir = filepath.Join(dir, name)
		if err = os.Mkdir(dir, 0o755); err == nil {
			c.cpuDirs = append(c.cpuDirs, dir)
		} else if !errors.Is(err, fs.ErrExist) {
			break
		}
	}
	return err // The last one has to be new.
}

func (c *Cgroup) removeCPUDirs() error {
	for i, dir := range slices.Backward(c.cpuDirs) {
		err := syscall.Rmdir(dir)
		if errors.Is(err, syscall.EBUSY) && i < len(c.cpuDirs)-1 {
			break // Another cgroup's directory has been made inside it.
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("remove cgroup %s: %w", dir, err)
		}
	}
	c.cpuDirs = nil
	return nil
}
