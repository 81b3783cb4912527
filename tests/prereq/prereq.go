// Package prereq skips a test that this machine cannot run, and names what is
// missing. When the environment variable CI is set it fails the test instead, so
// that a green build has run everything.
package prereq

import (
	"os"
	"os/exec"
	"runtime"
	"testing"
)

// Missing ends the test for want of what, such as "a writable memory cgroup".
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

// YARN requires what a real cluster takes. Under -short it skips, even in CI.
func YARN(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("starts a real YARN cluster, and -short is set")
	}
	Linux(t)
	Programs(t, "java", "mvn", "bash", "setsid")
}

// Spark requires what a real Spark takes. Under -short it skips, even in CI.
func Spark(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("starts a real Spark, and -short is set")
	}
	Linux(t)
	Programs(t, "java", "javac", "python3", "tar", "bash")
}

// Chromium returns the path of a browser. Under -short it skips, even in CI.
func Chromium(t testing.TB) string {
	t.Helper()
	if testing.Short() {
		t.Skip("starts a browser, and -short is set")
	}
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	Missing(t, "chromium on PATH")
	return ""
}
