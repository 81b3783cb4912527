package stack

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/headroom-scheduler/headroom/temporal-dev/simulation"
)

// Simulated describes a stack without YARN.
type Simulated struct {
	Options
	Nodes int
	// Grown nodes begin overcommitted.
	Grown bool
	// Temporal has settings for the server, beyond those in deploy/.
	Temporal string
}

// StartSimulated starts a stack whose Agent is the agents of all its simulated nodes.
func StartSimulated(tb testing.TB, o Simulated) *Stack {
	tb.Helper()
	s := newStack(tb, o.Options)
	file := filepath.Join(s.Dir, "dynamicconfig.yaml")
	Check(tb, os.WriteFile(file, []byte(o.Temporal), 0o644))
	s.startControlPlane("--dynamic-config", file)
	s.Agent = s.daemon("simulator", Binary(tb, "tests/simulator"), func() bool { return s.Simulation(time.Now()).Nodes > 0 },
		"--nodes", fmt.Sprint(o.Nodes), fmt.Sprint("--grown=", o.Grown))
	return s
}

// simulatedAddress is the simulated ResourceManager's.
func (s *Stack) simulatedAddress() string { return fmt.Sprintf("http://127.0.0.1:%d", s.ports.agent) }

// Simulation is the simulated nodes' own word, with what has happened since a moment. It is zero while there is none.
func (s *Stack) Simulation(since time.Time) simulation.Status {
	status, _ := simulation.ReadStatus(s.TB.Context(), s.simulatedAddress(), since)
	return status
}
