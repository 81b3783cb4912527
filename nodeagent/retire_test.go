package nodeagent_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/headroom-scheduler/headroom/internal/cli"
	"github.com/headroom-scheduler/headroom/nodeagent"
)

func TestRetiringWhereNoAgentHasRunLeavesNothingBehind(t *testing.T) {
	for name, c := range map[string]struct {
		stateDir, config string
		exit             int
		says             string
	}{
		"there is no state directory":  {"missing", "", cli.ExitDone, "no agent has run with"},
		"the state directory is empty": {".", "", cli.ExitDone, "no agent has run with"},
		"the agent is a sidecar":       {".", "sidecar: {socket: DIR/agent.sock}", cli.ExitBadInput, "retires with its pod"},
	} {
		t.Run(name, func(t *testing.T) {
			dir, err := os.MkdirTemp("", "retire") // t.TempDir is too long for a socket's path
			if err != nil {
				t.Fatal(err)
			}
			defer os.RemoveAll(dir)
			stateDir, file := filepath.Join(dir, c.stateDir), filepath.Join(t.TempDir(), "headroom.yaml")
			if err := os.WriteFile(file, []byte("state_dir: "+stateDir+"\n"+strings.ReplaceAll(c.config, "DIR", dir)), 0o600); err != nil {
				t.Fatal(err)
			}
			var out strings.Builder
			cmd := nodeagent.Command()
			cmd.SetArgs([]string{"retire", "--config", file})
			cmd.SetOut(&out)
			cmd.SetErr(&out)
			if exit := cli.Execute(cmd); exit != c.exit || !strings.Contains(out.String(), c.says) {
				t.Errorf("it exited with %d, and said %q", exit, out.String())
			}
			if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
				t.Errorf("it left %v: %v", left, err)
			}
		})
	}
}
