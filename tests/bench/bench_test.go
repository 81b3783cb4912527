// Package bench holds the benchmarks that `make bench B=NAME` runs. Each prints a table
// and writes bin/bench/NAME.json. Only the fault suite passes or fails on a figure.
package bench

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/headroom-scheduler/headroom/tests/stack"
)

func TestMain(m *testing.M) {
	stack.Isolate()
	os.Exit(m.Run())
}

func save[T any](b *testing.B, name string, result T) {
	b.Helper()
	dir := filepath.Join(stack.Root(b), "bin", "bench")
	stack.Check(b, os.MkdirAll(dir, 0o755))
	data := stack.Must(json.MarshalIndent(result, "", "  "))(b)
	stack.Check(b, os.WriteFile(filepath.Join(dir, name+".json"), append(data, '\n'), 0o644))
}
