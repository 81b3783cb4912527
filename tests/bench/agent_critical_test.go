package bench

import (
	"fmt"
	"math"
	"os"
	"testing"
	"time"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/tests/stack"
)

const (
	// nearCritical is a point under the guard's default level, where it polls fast and kills nothing.
	nearCritical       = 0.94
	nearCriticalMargin = 0.003
	nearCriticalWindow = 30 * time.Second
)

// measureNearCritical fills the node through one container's control file.
func (r *agentResult) measureNearCritical(b *testing.B, s *stack.Stack, control string) {
	fmt.Println("measuring near the critical level for", nearCriticalWindow)
	held, share := 8, usedShare(b, s)
	for start := time.Now(); math.Abs(share-nearCritical) > nearCriticalMargin; share = usedShare(b, s) {
		if time.Since(start) > stack.Timeout {
			b.Fatalf("the node's memory stays at %.3f of its limit", share)
		}
		// Steps that are filled before the next reading cannot overshoot.
		held = max(held+min(int((nearCritical-share)*float64(nodeMemory)*0.8), 256), 0)
		stack.Check(b, os.WriteFile(control, fmt.Appendln(nil, held), 0o644))
		time.Sleep(500 * time.Millisecond)
	}

	start, cpu := time.Now(), cpuSeconds(b, s.Agent.PID())
	time.Sleep(nearCriticalWindow)
	r.NearCriticalCPU = round((cpuSeconds(b, s.Agent.PID())-cpu)/time.Since(start).Seconds(), 4)
	r.NearCriticalShare = round(usedShare(b, s), 3)
	if left := s.InYARN().Containers - 1; left != containers || math.Abs(r.NearCriticalShare-nearCritical) > 3*nearCriticalMargin {
		b.Fatalf("the node did not hover: it has %d containers, and uses %.3f of its memory", left, r.NearCriticalShare)
	}
}

// usedShare asks a process other than the agent, whose cost is being measured.
func usedShare(b *testing.B, s *stack.Stack) float64 {
	b.Helper()
	used := stack.Decode[struct {
		Usage wire.Usage `json:"node_usage"`
	}](b, s.Headroom("snapshot")).Usage.Memory
	if used == nil {
		b.Fatal("the node's usage is unknown")
	}
	return float64(*used) / float64(nodeMemory)
}
