// Package prereq skips a test that this machine cannot run, and names what is missing.
// When the environment variable CI is set, as it is under make, the test fails instead,
// so that a run that passes has run everything. No other package skips a test.
package prereq

import (
	"flag"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"
	"time"
)

// Missing ends a test that lacks something, such as "a writable memory cgroup".
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf("needs %s, and CI is set", what)
	}
	t.Skipf("needs %s", what)
}

// Programs requires each program on PATH.
func Programs(t testing.TB, names ...string) {
	t.Helper()
	for _, name := range names {
		if _, err := exec.LookPath(name); err != nil {
			Missing(t, name+" on PATH")
		}
	}
}

// Linux requires Linux.
func Linux(t testing.TB) {
	t.Helper()
	if runtime.GOOS != "linux" {
		Missing(t, "Linux")
	}
}

// asRoot begins the name of each unit test that needs privileges. `make test` passes it
// to -skip, and `make test-all` passes it to -run.
const asRoot = "TestAsRoot"

// Privileged is called before a test makes a cgroup, a mount or a namespace. It fails a
// test that `make test` should have left out, also for root, who would not notice otherwise.
func Privileged(t testing.TB) {
	t.Helper()
	if strings.Contains(testFlag("skip"), asRoot) {
		t.Fatalf("needs privileges, which `make test` may lack; begin the test's name with %s", asRoot)
	}
}

// LongRun is for a package whose tests together take more than the 10 minutes that
// go test allows by default. It requires a longer -timeout, or -run to choose fewer tests.
func LongRun(t testing.TB) {
	t.Helper()
	if testFlag("timeout") == (10*time.Minute).String() && testFlag("run") == "" {
		Missing(t, "more than 10 minutes for its package: pass -timeout=40m, or choose tests with -run")
	}
}

func testFlag(name string) string { return flag.Lookup("test." + name).Value.String() }

// Slow skips a test under -short, even in CI. The reason says what takes the time.
func Slow(t testing.TB, reason string) {
	t.Helper()
	if testing.Short() {
		t.Skip(reason + ", and -short is set")
	}
}

// YARN requires what a real cluster needs.
func YARN(t testing.TB) {
	t.Helper()
	Slow(t, "starts a real YARN cluster")
	Linux(t)
	Programs(t, "java", "mvn", "bash", "setsid")
}

// Spark requires what a real Spark and the plugin's build need.
func Spark(t testing.TB) {
	t.Helper()
	Slow(t, "starts a real Spark")
	Linux(t)
	Programs(t, "java", "javac", "mvn", "make", "python3", "tar", "bash")
}

// Chromium returns the path of a browser.
func Chromium(t testing.TB) string {
	t.Helper()
	Slow(t, "starts a browser")
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	Missing(t, "chromium on PATH")
	return ""
}
