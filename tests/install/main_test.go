// Package install tests what an operator does before and after Headroom's main job:
// setup, doctor, installing, upgrading and removing the packages, and teardown.
package install

import (
	"os"
	"strings"
	"testing"

	"github.com/headroom-scheduler/headroom/tests/stack"
)

func TestMain(m *testing.M) {
	stack.Isolate()
	os.Exit(m.Run())
}

// headroom runs a command that may fail.
func headroom(s *stack.Stack, args ...string) stack.Outcome {
	s.TB.Helper()
	return stack.Run(s.TB, s.Env(), "", stack.Binary(s.TB, "headroom"), args...)
}

// expect ends the test unless a command exited with a status, and printed each phrase.
func expect(tb testing.TB, o stack.Outcome, status int, phrases ...string) {
	tb.Helper()
	if o.Status != status {
		tb.Fatalf("want status %d: %+v", status, o)
	}
	for _, phrase := range phrases {
		if !strings.Contains(o.Stdout+o.Stderr, phrase) {
			tb.Fatalf("want %q: %+v", phrase, o)
		}
	}
}

// run runs a program that must succeed, and returns its standard output.
func run(tb testing.TB, env []string, program string, args ...string) string {
	tb.Helper()
	o := stack.Run(tb, env, "", program, args...)
	expect(tb, o, 0)
	return o.Stdout
}

func read(tb testing.TB, path string) string {
	tb.Helper()
	return string(stack.Must(os.ReadFile(path))(tb))
}
