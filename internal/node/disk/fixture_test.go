package disk

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const (
	mib      = 1 << 20
	flatOut  = 100_000_000 // entries a second
	someUser = "usercache/ann/appcache/"
)

func app(n int) string { return fmt.Sprintf("application_1700_%04d", n) }

func mkdir(t *testing.T, elem ...string) string {
	t.Helper()
	dir := filepath.Join(elem...)
	check(t, os.MkdirAll(dir, 0o755))
	return dir
}

// write makes a file and its directory.
func write(t *testing.T, bytes int, elem ...string) string {
	t.Helper()
	path := filepath.Join(elem...)
	mkdir(t, filepath.Dir(path))
	check(t, os.WriteFile(path, make([]byte, bytes), 0o644))
	return path
}

func touch(t *testing.T, files int, elem ...string) {
	t.Helper()
	dir := mkdir(t, elem...)
	for i := range files {
		check(t, os.WriteFile(filepath.Join(dir, strconv.Itoa(i)), nil, 0o644))
	}
}

// measure has all the time that it needs. On a tmpfs, directories and short links take no blocks.
func measure(t *testing.T, dirs ...string) []AppUsage {
	t.Helper()
	held, err := Measure(t.Context(), Volume{Dirs: dirs}, flatOut)
	check(t, err)
	return held
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
