package model_test

import (
	"slices"
	"testing"
	"time"

	"github.com/headroom-scheduler/headroom/internal/backtest/model"
	"github.com/headroom-scheduler/headroom/internal/backtest/tracefile"
	"github.com/headroom-scheduler/headroom/internal/policy"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
)

type container = model.Container[struct{}]

// node has 1,000 MiB, of which 100 are used outside YARN, and 2 cores. It notes the containers that end.
type node struct {
	model.Node[struct{}]
	ended []string
}

func newNode() *node {
	size := wire.Size{Memory: 1000, VCores: 2}
	return &node{Node: model.Node[struct{}]{Outside: 100, Conditions: capacitywire.Conditions{Physical: size, Capacity: size}}}
}

func (n *node) end(c *container) { n.ended = append(n.ended, c.Known.ID) }

// start runs a container that asks for 300 MiB and 2 cores. It uses 100 MiB for 10 s, and its peak for 10 s more.
func (n *node) start(id string, peak float32) *container {
	return n.Start(&tracefile.Container{Request: wire.Size{Memory: 300, VCores: 2}, Samples: []tracefile.Sample{
		{Seconds: 50, Memory: 100, VCores: 2}, {Seconds: 60, Memory: peak, VCores: 2}, {Seconds: 70},
	}}, id, id, time.Time{})
}

func TestOnlyTheDominantCalculatorCountsVCores(t *testing.T) {
	n := newNode()
	n.start("a", 100)
	if !n.Fits(wire.Size{Memory: 700, VCores: 1}) || n.Fits(wire.Size{Memory: 701}) {
		t.Error("the default calculator does not go by memory alone")
	}
	if n.Conditions.CountsVCores = true; n.Fits(wire.Size{Memory: 1, VCores: 1}) {
		t.Error("a third core fits")
	}
}

func TestContainersFollowTheirTraceMoreSlowlyWhereCoresAreShort(t *testing.T) {
	n := newNode()
	n.start("a", 200)
	n.start("b", 300)
	for _, want := range []wire.MiB{300, 600, 600, 100} {
		if n.Advance(10, n.end); n.Used() != want {
			t.Fatalf("the node uses %v, want %v", n.Used(), want)
		}
	}
	if len(n.ended) != 2 || n.Allocated != (wire.Size{}) || n.Load != 0 {
		t.Errorf("at the end: %+v", n)
	}
}

func TestAVictimKeepsItsMemoryUntilItIsGone(t *testing.T) {
	n := newNode()
	n.start("a", 100).Kill(3)
	n.Advance(2, n.end)
	if s := n.Snapshot(0, nil); !s.Containers[0].Dying || *s.NodeUsage.Memory != 200 || *s.YARNUsage.Memory != 100 {
		t.Errorf("while it dies: %+v", s)
	}
	if n.Advance(1, n.end); len(n.ended) != 1 || n.Used() != 100 {
		t.Errorf("afterwards: %+v", n)
	}
}

func TestTheKernelKillsBySizeAndOOMScore(t *testing.T) {
	for score, want := range map[int]string{0: "large", 300: "small"} {
		n := newNode()
		n.start("small", 400)
		n.start("large", 600)
		n.Advance(20, n.end)
		n.KillForMemory(func(c policy.Container) int { return map[string]int{"small": score}[c.ID] }, n.end)
		if !slices.Equal(n.ended, []string{want}) {
			t.Errorf("with a score of %d on the small one, it kills %v", score, n.ended)
		}
	}
}
