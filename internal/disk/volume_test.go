package disk

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/headroom-scheduler/headroom/tests/stack/tmpfs"
)

func TestVolumes(t *testing.T) {
	limited, unlimited := tmpfs.Mount(t, 8, 100), tmpfs.Mount(t, 4, 0)
	a, b := mkdir(t, limited, "a"), mkdir(t, limited, "b")
	file := write(t, 2*mib, a, "file")
	alias, missing := filepath.Join(t.TempDir(), "alias"), filepath.Join(limited, "missing")
	check(t, os.Symlink(a, alias))

	volumes, err := Volumes([]string{missing, a, unlimited, file, b, alias})
	equal(t, "volumes", volumes, []Volume{
		{Dirs: []string{a, b}, Used: Amount{2 * mib, 4}, Total: Amount{8 * mib, 100}},
		{Dirs: []string{unlimited}, Total: Amount{Bytes: 4 * mib}},
	})
	if err == nil || !strings.Contains(err.Error(), missing) || !strings.Contains(err.Error(), file) {
		t.Errorf("the error is %v, want both bad dirs named", err)
	}
}
