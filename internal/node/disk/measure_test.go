package disk

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/headroom-scheduler/headroom/tests/stack/tmpfs"
)

func TestAsRootApplicationsAreSummedOverLocalDirs(t *testing.T) {
	root := tmpfs.Mount(t, 32, 0)
	write(t, mib, root, "a", someUser, app(1), "blockmgr", "0c", "shuffle")
	write(t, mib, root, "b", someUser, app(1), "spill")
	write(t, 4*mib, root, "b", "usercache/bob/appcache", app(2), "spill")
	write(t, 3*mib, root, "a", "usercache_DEL_1700/ann/appcache", app(1), "old")
	write(t, mib, root, "a", someUser, app(3)+"_DEL_1700", "old")
	for _, other := range []string{
		someUser + "application_1700", someUser + app(4) + ".bak", someUser + "x" + app(4),
		"usercache/ann/filecache/" + app(4), "nmPrivate/ann/appcache/" + app(4),
	} {
		write(t, mib, root, "a", other, "file")
	}
	write(t, mib, root, "a", someUser, app(5)) // a file, not a directory

	equal(t, "holdings", measure(t, root+"/a", root+"/b", mkdir(t, root, "unused")), []AppUsage{
		{app(2), "bob", Amount{4 * mib, 2}, false},
		{app(1), "ann", Amount{3 * mib, 2}, true},
		{app(1), "ann", Amount{2 * mib, 6}, false},
		{app(3), "ann", Amount{mib, 2}, true},
	})
}

func TestAsRootOnlyWhatAnApplicationOccupiesCounts(t *testing.T) {
	root := tmpfs.Mount(t, 32, 0)
	dir := mkdir(t, root, someUser, app(1))
	check(t, os.Truncate(write(t, mib, dir, "sparse"), 1<<40))
	linked := write(t, 2*mib, dir, "linked")
	check(t, os.Link(linked, filepath.Join(dir, "again")))
	check(t, os.Link(linked, filepath.Join(mkdir(t, dir, "sub"), "and-again")))

	write(t, 8*mib, root, "filecache", "appcache", app(9), "jar")
	cache := filepath.Join(root, "filecache")
	check(t, os.Symlink(cache, filepath.Join(dir, "to-dir")))
	check(t, os.Symlink(cache, filepath.Join(root, someUser, app(2))))
	check(t, os.Symlink(cache, filepath.Join(root, "usercache", "bob")))

	for _, mount := range []string{mkdir(t, dir, "mount"), mkdir(t, root, someUser, app(3))} {
		tmpfs.MountAt(t, mount, 4, 0)
		write(t, mib, mount, "elsewhere")
	}
	// Two directories, two files and a symbolic link.
	equal(t, "holdings", measure(t, root), []AppUsage{{app(1), "ann", Amount{3 * mib, 5}, false}})
}

func TestAsRootDirectoriesThatChangeMidWalk(t *testing.T) {
	root := tmpfs.Mount(t, 16, 0)
	write(t, 4*mib, root, "outside", "file")
	dir := mkdir(t, root, "app")
	swapped, deleted := mkdir(t, dir, "swapped"), mkdir(t, dir, "deleted")
	write(t, mib, dir, "stays", "file")

	var w walk
	w.enter(openPath(root, "app"))
	w.step() // All three have now been seen as directories.
	check(t, os.Remove(deleted))
	check(t, os.Remove(swapped))
	check(t, os.Symlink("../outside", swapped))
	for !w.done() {
		w.step()
	}
	check(t, w.err)
	equal(t, "amount", w.amount(), Amount{mib, 3})

	w = walk{}
	w.enter(openPath(root, "app", "stays"))
	check(t, os.RemoveAll(dir))
	w.step()
	check(t, w.err)
}

func TestMeasureRefuses(t *testing.T) {
	if _, err := Measure(t.Context(), Volume{Dirs: []string{t.TempDir()}}, 0); err == nil {
		t.Error("it measured with no pace")
	}
	if _, err := Measure(t.Context(), Volume{Dirs: []string{t.TempDir() + "/gone"}}, flatOut); err == nil {
		t.Error("it measured with no local dir")
	}
}
