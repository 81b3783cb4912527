package stack

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/gofrs/flock"

	"github.com/headroom-scheduler/headroom/internal/audit"
)

// Root returns the directory of the module.
func Root(tb testing.TB) string {
	tb.Helper()
	file := Must(exec.CommandContext(tb.Context(), "go", "env", "GOMOD").Output())(tb)
	return filepath.Dir(strings.TrimSpace(string(file)))
}

var (
	building sync.Mutex
	built    = map[string]string{}
)

// Binary returns headroom, temporal-dev or tests/simulator in bin, built from the source as it is now.
func Binary(tb testing.TB, name string) string {
	tb.Helper()
	building.Lock()
	defer building.Unlock()
	if built[name] == "" {
		root, pkg := Root(tb), "./"+name
		if name == "headroom" {
			pkg = "."
		}
		path := filepath.Join(root, "bin", filepath.Base(name))
		// The tests of several packages run at once, and none may start a program that another is still writing.
		Check(tb, os.MkdirAll(filepath.Dir(path), 0o755))
		lock := flock.New(path + ".lock")
		Check(tb, lock.Lock())
		defer lock.Close()
		build := exec.CommandContext(tb.Context(), "go", "build", "-o", path, pkg)
		build.Dir = root
		if out, err := build.CombinedOutput(); err != nil {
			tb.Fatalf("build %s: %v\n%s", name, err, out)
		}
		built[name] = path
	}
	return built[name]
}

// Outcome is how a command ended.
type Outcome struct {
	Status         int
	Stdout, Stderr string
}

// Run runs a program to its end, with further environment and with standard input.
func Run(tb testing.TB, env []string, stdin, program string, args ...string) Outcome {
	tb.Helper()
	cmd := exec.CommandContext(tb.Context(), program, args...)
	var stdout, stderr strings.Builder
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = append(os.Environ(), env...), strings.NewReader(stdin), &stdout, &stderr
	if err := cmd.Run(); !errors.As(err, new(*exec.ExitError)) {
		Check(tb, err)
	}
	return Outcome{cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

// Headroom runs a command that must succeed, and returns what it printed.
func (s *Stack) Headroom(args ...string) string {
	s.TB.Helper()
	o := Run(s.TB, s.Env(), "", Binary(s.TB, "headroom"), args...)
	if o.Status != 0 {
		s.TB.Fatalf("headroom %s: %+v", strings.Join(args, " "), o)
	}
	return o.Stdout
}

// Decode reads JSON.
func Decode[T any](tb testing.TB, text string) (value T) {
	tb.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		tb.Fatalf("%v in %s", err, text)
	}
	return value
}

// Audit returns an actor's audit records.
func (s *Stack) Audit(actor audit.Actor) (records []audit.Record) {
	s.TB.Helper()
	for line := range bytes.Lines(Must(os.ReadFile(audit.Path(s.StateDir(), actor)))(s.TB)) {
		// A reader can see the first page of a write that is under way.
		if bytes.HasSuffix(line, []byte("\n")) {
			records = append(records, Decode[audit.Record](s.TB, string(line)))
		}
	}
	return records
}
