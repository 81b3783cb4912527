package disk

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/headroom-scheduler/headroom/tests/stack/tmpfs"
)

func TestAsRootVolumes(t *testing.T) {
	limited, unlimited := tmpfs.Mount(t, 8, 100), tmpfs.Mount(t, 4, 0)
	a, b := mkdir(t, limited, "a"), mkdir(t, limited, "b")
	file := write(t, 2*mib, a, "file")
	alias, missing := filepath.Join(t.TempDir(), "alias"), filepath.Join(limited, "missing")
	check(t, os.Symlink(a, alias))

	var dirs []Volume
	for _, dir := range []string{a, unlimited, b, alias} {
		v, err := Read(dir)
		check(t, err)
		dirs = append(dirs, v)
	}
	equal(t, "volumes", Group(dirs), []Volume{
		{Dirs: []string{a, b}, Used: Amount{2 * mib, 4}, Total: Amount{8 * mib, 100}, Device: dirs[0].Device, Inode: dirs[0].Inode},
		{Dirs: []string{unlimited}, Total: Amount{Bytes: 4 * mib}, Device: dirs[1].Device, Inode: dirs[1].Inode},
	})
	for _, bad := range []string{missing, file} {
		if _, err := Read(bad); err == nil || !strings.Contains(err.Error(), bad) {
			t.Errorf("the error is %v, want %s named", err, bad)
		}
	}
}
