package observe_test

import (
	"context"
	"errors"
	"testing"

	"github.com/headroom-scheduler/headroom/internal/node/host"
	"github.com/headroom-scheduler/headroom/internal/yarn"
	"github.com/headroom-scheduler/headroom/nodeagent/internal/observe"
)

// onDisk has the files of one container.
type onDisk struct{ containers }

func (onDisk) Find() ([]host.ContainerRef, error) {
	return []host.ContainerRef{{ID: "container_1"}}, nil
}

func (onDisk) Read(refs []host.ContainerRef) []host.ContainerReading {
	return make([]host.ContainerReading, len(refs))
}

// filtering lists no container.
type filtering struct {
	*node
	hidden []yarn.Container
	err    error
	asked  int
}

func (*filtering) Containers(context.Context) ([]yarn.Container, error) { return nil, nil }

func (f *filtering) Hidden(_ context.Context, ids []string) ([]yarn.Container, error) {
	f.asked += len(ids)
	return f.hidden, f.err
}

func TestAContainerThatTheListLacks(t *testing.T) {
	for name, c := range map[string]struct {
		nm      filtering
		wantErr error
		asked   int // in three samples
	}{
		"makes the usage unknown while it runs": {filtering{hidden: []yarn.Container{{ID: "container_1"}}}, yarn.ErrHidden, 3},
		"and while YARN does not say":           {filtering{err: context.DeadlineExceeded}, context.DeadlineExceeded, 3},
		"is asked about once if it has ended":   {filtering{}, nil, 1},
	} {
		n, o := watch(func(s *observe.Sources) { s.Containers, s.NodeManager = onDisk{s.Containers.(containers)}, &c.nm })
		c.nm.node = n
		v := n.run(t, o, 3, 1000, 1)
		known := v.Snapshot.YARNUsage.Memory != nil
		if !errors.Is(v.ContainersErr, c.wantErr) || known != (c.wantErr == nil) || c.nm.asked != c.asked || len(v.Snapshot.Containers) != len(c.nm.hidden) {
			t.Errorf("%s: after %d questions, got %+v", name, c.nm.asked, v)
		}
	}
}
