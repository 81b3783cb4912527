package disk

import (
	"context"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/headroom-scheduler/headroom/tests/prereq"
	"github.com/headroom-scheduler/headroom/tests/stack/tmpfs"
)

// countdown is a context that ends after so many looks at it, whatever the machine's
// speed. It notes the most descriptors that were open at any of them.
type countdown struct {
	context.Context
	left, mostOpen int
}

func (c *countdown) Err() error {
	c.mostOpen = max(c.mostOpen, openFiles())
	if c.left--; c.left < 0 {
		return context.DeadlineExceeded
	}
	return nil
}

func openFiles() int {
	entries, _ := os.ReadDir("/proc/self/fd")
	return len(entries)
}

func TestAsRootLargeApplicationsDoNotHideASmallOne(t *testing.T) {
	// There are more of them than are walked at a time, and they are found first.
	const large, files = maxWalks + 1, 4 * firstEntryLimit
	root := tmpfs.Mount(t, 8, 0)
	for i := range large {
		touch(t, files, root, "a", someUser, app(i))
	}
	write(t, mib, root, "b", someUser, app(99), "file")
	dirs := []string{root + "/a", root + "/b"}

	before := openFiles()
	// Listing takes some 35 looks, and a large application 32.
	held, err := Measure(&countdown{Context: t.Context(), left: 150}, Volume{Dirs: dirs}, flatOut)
	check(t, err)
	equal(t, "open files", openFiles(), before)
	equal(t, "applications seen", len(held), large+1)
	equal(t, "the largest", held[0], AppUsage{app(99), "ann", Amount{mib, 2}, false})
	if slices.ContainsFunc(held[1:], func(h AppUsage) bool { return h.Inodes < batch || h.Inodes > files }) {
		t.Errorf("want a part of each of the others, got %v", held[1:])
	}

	// Given time, those that had to start again are counted once.
	for _, h := range measure(t, dirs...)[1:] {
		equal(t, h.App, h.Inodes, files+1)
	}
}

func TestAsRootDeepTreesTakeFewDescriptors(t *testing.T) {
	const depth = 3000 // beyond the longest path that the kernel takes
	for name, test := range map[string]struct {
		siblings []string
		complete bool
	}{
		"a chain is followed to its end":         {[]string{"d"}, true},
		"one that forks throughout is cut short": {[]string{"a", "d", "z"}, false},
	} {
		t.Run(name, func(t *testing.T) {
			root := tmpfs.Mount(t, 8, 0)
			dir, err := openPath(mkdir(t, root, someUser, app(1)))
			check(t, err)
			for range depth {
				for _, name := range test.siblings {
					check(t, unix.Mkdirat(dir.fd, name, 0o755))
				}
				parent := dir
				dir, err = parent.open("d")
				check(t, err)
				parent.close()
			}
			dir.close()

			before, ctx := openFiles(), &countdown{Context: t.Context(), left: depth}
			held, err := Measure(ctx, Volume{Dirs: []string{root}}, flatOut)
			check(t, err)
			equal(t, "all were counted", held[0].Inodes == int64(depth*len(test.siblings)+1), test.complete)
			if extra := ctx.mostOpen - before; extra > maxOpen {
				t.Errorf("%d descriptors were open", extra)
			}
		})
	}
}

func TestAsRootMeasureKeepsItsPace(t *testing.T) {
	root := tmpfs.Mount(t, 1, 0)
	touch(t, 2000, root, someUser, app(1))
	start := time.Now()
	held, err := Measure(t.Context(), Volume{Dirs: []string{root}}, 4000)
	if took := time.Since(start); took < 400*time.Millisecond || err != nil || held[0].Inodes != 2001 {
		t.Errorf("2000 entries at 4000 a second took %v, and gave %v, %v", took, held, err)
	}

	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	start = time.Now()
	held, err = Measure(ctx, Volume{Dirs: []string{root}}, 15) // One batch earns a pause of 8 s.
	if took := time.Since(start); took > 5*time.Second || err != nil || held[0].Inodes >= 2001 {
		t.Errorf("with 1 s allowed it took %v, and gave %v, %v", took, held, err)
	}
}

func TestAsRootAnUnreadableApplicationDoesNotHideTheRest(t *testing.T) {
	if os.Geteuid() != 0 {
		prereq.Missing(t, "root")
	}
	root := tmpfs.Mount(t, 8, 0)
	write(t, mib, root, someUser, app(1), "file")
	write(t, 2*mib, root, someUser, app(2), "file")
	check(t, os.Chmod(mkdir(t, root, someUser, app(2)), 0o710)) // as the NodeManager makes it

	// Root may read anything, so this one thread reads as nobody.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	check(t, unix.Setfsuid(65534))
	held, err := Measure(t.Context(), Volume{Dirs: []string{root}}, flatOut)
	check(t, unix.Setfsuid(0))

	equal(t, "holdings", held, []AppUsage{{app(1), "ann", Amount{mib, 2}, false}})
	if err == nil || !strings.Contains(err.Error(), app(2)) || !strings.Contains(err.Error(), "CAP_DAC_READ_SEARCH") {
		t.Errorf("the error is %v, want the application and the remedy", err)
	}
}
