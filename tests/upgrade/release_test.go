package upgrade

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/headroom-scheduler/headroom/tests/prereq"
	"github.com/headroom-scheduler/headroom/tests/stack"
)

// releaseCommit is the release that users upgrade from.
const releaseCommit = "def6da8dd8e551202d21dea8085c8b6d922ab5b2"

// version is one build of the programs.
type version struct {
	name string
	// source is the root of the module that the programs were built from.
	source              string
	headroom, simulator string
}

func buildToday(t *testing.T) version {
	t.Helper()
	return version{name: "today's", source: stack.Root(t), headroom: stack.Binary(t, "headroom"), simulator: stack.Binary(t, "tests/simulator")}
}

// buildRelease builds the release from the repository's history. The directory is always the same,
// since Go's build cache goes by a package's path.
func buildRelease(t *testing.T) version {
	t.Helper()
	prereq.Programs(t, "git", "tar", "go")
	root := stack.Root(t)
	if stack.Run(t, nil, "", "git", "-C", root, "cat-file", "-e", releaseCommit).Status != 0 {
		prereq.Missing(t, "the commit "+releaseCommit+" in git (try git fetch --unshallow)")
	}
	source, archive := filepath.Join(root, "bin", "release-"+releaseCommit), filepath.Join(t.TempDir(), "release.tar")
	stack.Check(t, os.MkdirAll(source, 0o755))
	succeed(t, nil, "git", "-C", root, "archive", "--output", archive, releaseCommit)
	succeed(t, nil, "tar", "--extract", "--file", archive, "--directory", source)
	// Without -buildvcs=false, Go would stamp the programs with the commit of the checkout around them.
	succeed(t, nil, "go", "build", "-C", source, "-buildvcs=false", "-o", "bin/", ".", "./tests/simulator")
	return version{
		name: "the release's", source: source,
		headroom: filepath.Join(source, "bin", "headroom"), simulator: filepath.Join(source, "bin", "simulator"),
	}
}

// succeed runs a program that must exit with 0, and returns what it printed.
func succeed(tb testing.TB, env []string, program string, args ...string) string {
	tb.Helper()
	outcome := stack.Run(tb, env, "", program, args...)
	if outcome.Status != 0 {
		tb.Fatalf("%s %q: %+v", program, args, outcome)
	}
	return outcome.Stdout
}
