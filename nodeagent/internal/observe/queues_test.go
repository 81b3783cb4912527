package observe_test

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/headroom-scheduler/headroom/internal/yarn"
	"github.com/headroom-scheduler/headroom/nodeagent/internal/observe"
)

// scheduler has one application, whose queue it gives by its last name.
type scheduler struct {
	observe.ResourceManager
	queues yarn.Queues
	err    error
	reads  int
}

func (*scheduler) Application(context.Context, string) (yarn.Application, error) {
	return yarn.Application{Queue: "etl"}, nil
}

func (s *scheduler) Queues(context.Context) (yarn.Queues, error) {
	s.reads++
	return s.queues, s.err
}

func TestAnApplicationsQueueFollowsTheTree(t *testing.T) {
	rm := &scheduler{}
	n, o := watch(func(s *observe.Sources) { s.ResourceManager = rm })
	n.run(t, o, 1, 1000, 1)
	if err := o.LearnApplications(t.Context(), 0); err != nil {
		t.Fatal(err)
	}
	one, two := yarn.Queues{"root.prod.etl"}, yarn.Queues{"root.dev.etl", "root.prod.etl"}
	for _, step := range []struct {
		name     string
		after    time.Duration
		tree     yarn.Queues // nil if it cannot be read
		evicting bool
		reads    int
		queue    string
		possible []string
	}{
		{name: "without a tree the name stays as it is", reads: 1, queue: "etl"},
		{name: "a failure is not tried again at once", after: 30 * time.Second, tree: one, reads: 1, queue: "etl"},
		{name: "the tree may lack the queue", after: 30 * time.Second, tree: yarn.Queues{"root.adhoc"}, reads: 2, queue: "etl"},
		{name: "it is then soon read again", after: time.Minute, tree: one, reads: 3, queue: "root.prod.etl"},
		{name: "and otherwise seldom", after: 5 * time.Minute, tree: two, reads: 3, queue: "root.prod.etl"},
		{name: "an eviction takes a recent one", tree: two, evicting: true, reads: 4, queue: "etl", possible: two},
		{name: "which outlasts a failure", after: 10 * time.Minute, reads: 5, queue: "etl", possible: two},
	} {
		n.now = n.now.Add(step.after)
		if rm.queues, rm.err = step.tree, nil; step.tree == nil {
			rm.err = errors.New("down")
		}
		_, _ = o.LearnQueues(t.Context(), step.evicting)
		if c := o.View().Snapshot.Containers[0]; rm.reads != step.reads || c.Queue != step.queue || !slices.Equal(c.PossibleQueues, step.possible) {
			t.Fatalf("%s: after %d reads the queue is %s, of %q", step.name, rm.reads, c.Queue, c.PossibleQueues)
		}
	}
}
