package observe_test

import (
	"context"
	"os"
	"testing"
	"time"

	"github.com/headroom-scheduler/headroom/internal/node/host"
	"github.com/headroom-scheduler/headroom/internal/yarn"
	"github.com/headroom-scheduler/headroom/nodeagent/internal/observe"
	"github.com/headroom-scheduler/headroom/tests/rig/ramp"
	"github.com/headroom-scheduler/headroom/tests/tinynode"
)

func TestMain(m *testing.M) {
	ramp.Main()
	os.Exit(m.Run())
}

// listing is a NodeManager that lists one container.
type listing struct {
	*node
	only yarn.Container
}

func (l listing) Containers(context.Context) ([]yarn.Container, error) {
	return []yarn.Container{l.only}, nil
}

// The quota is small enough that a busy machine still lets a process use all of it.
func TestAsRootARealQuotaThatIsUsedUpReadsAsFull(t *testing.T) {
	for _, on := range []string{"the node", "YARN's cgroup"} {
		t.Run(on, func(t *testing.T) {
			tiny := tinynode.New(t, 128)
			busy, limited := tiny.Container(tinynode.ByCgroup), tiny.Hierarchy
			if on == "the node" {
				limited = tiny.Cgroup.Path()
			}
			tinynode.HoldToCPUs(t, limited, 0.05, busy.PID())
			defer busy.Remove()
			busy.Do("spin")

			machine, err := host.Open(host.Options{Cgroup: tiny.Cgroup.Path(), Hierarchy: tiny.Hierarchy})
			tinynode.Check(t, err)
			o := observe.New(observe.Sources{
				Host: machine, Containers: machine.Containers(nil, tiny.Hierarchy), Window: 2 * time.Second, Now: time.Now,
				NodeManager: listing{&node{}, yarn.Container{ID: busy.ID, App: tinynode.App, State: "RUNNING"}},
			})
			tinynode.Eventually(t, "the node to read as full", func() bool {
				time.Sleep(time.Second)
				o.SampleNode()
				o.SampleContainers(t.Context())
				s := o.View().Snapshot
				return s.NodeUsage.VCores != nil && *s.NodeUsage.VCores > 0.9*float64(s.Physical.VCores)
			})
		})
	}
}
