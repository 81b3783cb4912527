package observe_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/headroom-scheduler/headroom/internal/node/host"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/yarn"
	"github.com/headroom-scheduler/headroom/nodeagent/internal/observe"
)

// node has one container, and a NodeManager that has been resized to 9,000 MiB.
type node struct {
	now         time.Time
	whole       host.Reading
	container   host.ContainerReading
	state       yarn.ContainerState
	baselineErr error
}

type containers struct{ *node }

func (n *node) Read() (host.Reading, error) { return n.whole, nil }

func (c containers) Read([]host.ContainerRef) []host.ContainerReading {
	return []host.ContainerReading{c.container}
}
func (c containers) Find() ([]host.ContainerRef, error)       { return nil, nil }
func (c containers) SetOOMScore(host.ContainerRef, int) error { return nil }

func (n *node) Info(context.Context) (yarn.NodeInfo, error) {
	return yarn.NodeInfo{ID: "dn-1:1", Capacity: wire.Size{Memory: 9000, VCores: 9}}, nil
}

func (n *node) Containers(context.Context) ([]yarn.Container, error) {
	return []yarn.Container{{ID: "container_1", State: n.state}}, nil
}

func (n *node) Hidden(context.Context, []string) ([]yarn.Container, error) { return nil, nil }

func (n *node) Baseline(context.Context) (wire.Size, error) {
	return wire.Size{Memory: 4000, VCores: 4}, n.baselineErr
}

func (n *node) ExitStatus(context.Context, string) (int, error) { return 0, nil }

func watch(change func(*observe.Sources)) (*node, *observe.Observer) {
	n := &node{now: time.Unix(1, 0), state: "RUNNING", whole: host.Reading{Memory: 8000, CPUs: 8}}
	sources := observe.Sources{Host: n, Containers: containers{n}, NodeManager: n, Window: 10 * time.Second, Now: func() time.Time { return n.now }}
	change(&sources)
	return n, observe.New(sources)
}

func (n *node) run(t *testing.T, o *observe.Observer, seconds int, used wire.MiB, cores time.Duration) observe.View {
	for range seconds {
		n.now = n.now.Add(time.Second)
		n.whole.Used, n.whole.CPUTime = used, n.whole.CPUTime+cores*time.Second
		o.SampleNode()
		o.SampleContainers(t.Context())
	}
	return o.View()
}

func TestTheWindowAveragesCPUAndKeepsMemorysPeak(t *testing.T) {
	n, o := watch(func(*observe.Sources) {})
	if s := n.run(t, o, 1, 1000, 0).Snapshot; s.NodeUsage.VCores != nil || s.YARNUsage.VCores != nil {
		t.Error("one sample gave a CPU usage")
	}
	n.run(t, o, 20, 5000, 8)
	if s := n.run(t, o, 5, 1000, 0).Snapshot; *s.NodeUsage.Memory != 1000 || s.Peak != 5000 || *s.NodeUsage.VCores != 4 {
		t.Errorf("half a window on: %v used, a peak of %v, %v vcores", *s.NodeUsage.Memory, s.Peak, *s.NodeUsage.VCores)
	}
	if s := n.run(t, o, 6, 1000, 0).Snapshot; s.Peak != 1000 || *s.NodeUsage.VCores != 0 {
		t.Errorf("a whole window on: a peak of %v, %v vcores", s.Peak, *s.NodeUsage.VCores)
	}
}

func TestStaleSamplesAreUnknown(t *testing.T) {
	n, o := watch(func(*observe.Sources) {})
	n.run(t, o, 2, 1000, 1)
	n.now = n.now.Add(6 * time.Second)
	if v := o.View(); v.Snapshot.NodeUsage != (wire.Usage{}) || v.HostErr == nil || v.Snapshot.YARNUsage.Memory == nil {
		t.Errorf("after 6 s: %+v", v)
	}
	n.now = n.now.Add(10 * time.Second)
	if v := o.View(); v.Snapshot.YARNUsage != (wire.Usage{}) || v.NodeManagerErr == nil {
		t.Errorf("after 16 s: %+v", v)
	}
}

func TestContainersThatAddUpToMoreThanTheNodeStopGrowthAndAreNoPressure(t *testing.T) {
	n, o := watch(func(*observe.Sources) {})
	n.container.Used = 7900
	if s := n.run(t, o, 2, 1000, 1).Snapshot; *s.YARNUsage.Memory != 1000 || s.Peak != 7900 {
		t.Errorf("YARN uses %v, with a peak of %v", *s.YARNUsage.Memory, s.Peak)
	}
}

func TestOnlyARunningContainerMustHaveAProcess(t *testing.T) {
	n, o := watch(func(*observe.Sources) {})
	n.state, n.container.Err = "LOCALIZING", host.ErrNoProcess
	n.run(t, o, 60, 1000, 1)
	n.state = "RUNNING"
	if v := n.run(t, o, 10, 1000, 1); v.ContainersErr != nil || *v.Snapshot.Containers[0].AgeSeconds != 0 {
		t.Errorf("just launched: %v", v.ContainersErr)
	}
	if v := n.run(t, o, 10, 1000, 1); v.Snapshot.YARNUsage.Memory != nil || !errors.Is(v.ContainersErr, host.ErrNoProcess) {
		t.Errorf("long launched: %v", v.ContainersErr)
	}
}

func TestTheBaselineIsNeverThePresentSize(t *testing.T) {
	confDir := t.TempDir()
	site := `<configuration><property><name>yarn.nodemanager.resource.memory-mb</name><value>5000</value></property></configuration>`
	if err := os.WriteFile(filepath.Join(confDir, "yarn-site.xml"), []byte(site), 0o644); err != nil {
		t.Fatal(err)
	}
	closed := yarn.ErrNotAllowed
	for name, c := range map[string]struct {
		configured     wire.Size
		daemon, onDisk error
		clientFiles    bool
		want           wire.Size
	}{
		"the running daemon comes before its files":   {want: wire.Size{Memory: 4000, VCores: 4}},
		"the config comes before both":                {configured: wire.Size{Memory: 3000}, want: wire.Size{Memory: 3000, VCores: 4}},
		"the files serve where /conf is closed":       {daemon: closed, want: wire.Size{Memory: 5000, VCores: 8}},
		"without either there is none":                {daemon: closed, onDisk: os.ErrNotExist},
		"nor from a client's files":                   {daemon: closed, clientFiles: true},
		"nor from the files while /conf is only slow": {daemon: context.DeadlineExceeded},
		"nor where the hardware decides":              {daemon: yarn.ErrBaselineDetected},
	} {
		n, o := watch(func(s *observe.Sources) {
			s.Baseline = c.configured
			s.Site = func() (yarn.Site, error) {
				if c.clientFiles {
					return yarn.Site{}, nil
				}
				site, err := yarn.LoadSite(confDir)
				return site, errors.Join(err, c.onDisk)
			}
		})
		n.baselineErr = c.daemon
		v := n.run(t, o, 1, 1000, 1)
		if v.Snapshot.Baseline != c.want || c.want.Memory == 0 && !strings.Contains(v.NodeManagerErr.Error(), "set node.baseline") {
			t.Errorf("%s: got %v, %v", name, v.Snapshot.Baseline, v.NodeManagerErr)
		}
	}
}

// slowOnce is a ResourceManager whose first answer about its scheduler is too late.
type slowOnce struct {
	observe.ResourceManager
	asked int
}

func (*slowOnce) Node(context.Context, string) (yarn.Node, error) { return yarn.Node{}, nil }

func (*slowOnce) Info(context.Context) (yarn.ClusterInfo, error) {
	return yarn.ClusterInfo{Version: "3.4.1", StartedAt: time.Unix(1, 0)}, nil
}

func (r *slowOnce) Scheduler(context.Context) (yarn.Scheduler, error) {
	if r.asked++; r.asked == 1 {
		return yarn.Scheduler{}, context.DeadlineExceeded
	}
	return yarn.Scheduler{CountsVCores: true}, nil
}

func TestASlowAnswerAboutTheSchedulerIsSoonAskedForAgain(t *testing.T) {
	n, o := watch(func(s *observe.Sources) {
		s.ResourceManager, s.Site = &slowOnce{}, func() (yarn.Site, error) { return yarn.Site{}, nil }
	})
	for range 2 {
		n.run(t, o, 30, 1000, 1)
		if _, err := o.AskResourceManager(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
	if !o.View().Scheduler.CountsVCores {
		t.Error("the files still stand in for the ResourceManager")
	}
}

func (*slowOnce) Load(context.Context) (yarn.Load, error) { return yarn.Load{}, nil }
