// Package deploy checks the alert rules, the dashboard and the runbook against each other, and against what
// a real agent and a real worker export.
package deploy

import (
	"os"
	"path/filepath"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/headroom-scheduler/headroom/tests/prereq"
	"github.com/headroom-scheduler/headroom/tests/stack"
)

const (
	rulesFile     = "../../deploy/prometheus/alerts.yaml"
	ruleTestsFile = "../../deploy/prometheus/alerts_test.yaml"
	dashboardFile = "../../deploy/grafana/headroom.json"
	runbookFile   = "../../docs/how-to/runbook.md"
)

func TestMain(m *testing.M) {
	stack.Isolate()
	os.Exit(m.Run())
}

func promtool(t *testing.T, args ...string) (passed bool, output string) {
	t.Helper()
	prereq.Programs(t, "promtool")
	o := stack.Run(t, nil, "", "promtool", args...)
	return o.Status == 0, o.Stdout + o.Stderr
}

func read(t *testing.T, file string) string {
	t.Helper()
	return string(stack.Must(os.ReadFile(file))(t))
}

func readYAML[T any](t *testing.T, file string) (value T) {
	t.Helper()
	stack.Check(t, yaml.Unmarshal([]byte(read(t, file)), &value))
	return value
}

// object is a YAML mapping.
type object = map[string]any

// writeYAML returns the name of a temporary file.
func writeYAML(t *testing.T, value object) string {
	t.Helper()
	file := filepath.Join(t.TempDir(), "file.yaml")
	stack.Check(t, os.WriteFile(file, stack.Must(yaml.Marshal(value))(t), 0o644))
	return file
}
