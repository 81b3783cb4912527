// Package debian unpacks Debian's packages for tests, in the user's cache and without installing them.
package debian

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/headroom-scheduler/headroom/tests/prereq"
)

// Unpack returns a directory with the files of a package, which it fetches only once.
func Unpack(tb testing.TB, name string) string {
	tb.Helper()
	return cached(tb, name, func() string { return name })
}

// UnpackDependency is Unpack for the package that a metapackage stands for, such as the current kernel.
func UnpackDependency(tb testing.TB, meta string) string {
	tb.Helper()
	return cached(tb, meta, func() string {
		found := regexp.MustCompile(`Depends: (\S+)`).FindSubmatch(run(tb, "", "apt-cache", "depends", meta))
		if found == nil {
			prereq.Missing(tb, meta+" in apt's lists; run apt-get update")
		}
		return string(found[1])
	})
}

func cached(tb testing.TB, key string, name func() string) string {
	tb.Helper()
	check := func(err error) {
		tb.Helper()
		if err != nil {
			tb.Fatal(err)
		}
	}
	cache, err := os.UserCacheDir()
	check(err)
	dir := filepath.Join(cache, "headroom", "debian", key)
	if _, err := os.Stat(dir); err == nil {
		return dir
	}

	prereq.Programs(tb, "apt-get", "apt-cache", "dpkg")
	check(os.MkdirAll(filepath.Dir(dir), 0o755))
	work, err := os.MkdirTemp(filepath.Dir(dir), "fetching-")
	check(err)
	defer func() { _ = os.RemoveAll(work) }()
	run(tb, work, "apt-get", "download", name())
	archives, _ := filepath.Glob(work + "/*.deb")
	if len(archives) != 1 {
		tb.Fatalf("apt-get fetched %v for %s, want one archive", archives, key)
	}
	run(tb, work, "dpkg", "-x", archives[0], "files")
	// Another test may have got there first.
	if err := os.Rename(work+"/files", dir); !os.IsExist(err) {
		check(err)
	}
	return dir
}

func run(tb testing.TB, dir, program string, args ...string) []byte {
	tb.Helper()
	cmd := exec.CommandContext(tb.Context(), program, args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "LC_ALL=C")
	out, err := cmd.CombinedOutput()
	if err != nil {
		prereq.Missing(tb, fmt.Sprintf("%s to work; try apt-get update (%v: %s)", cmd, err, out))
	}
	return out
}
