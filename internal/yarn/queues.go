package yarn

import (
	"context"
	"errors"
	"slices"
	"strings"
)

// Queues are the full paths of a scheduler's queues, parents included.
type Queues []string

// Named returns the queues that a name may stand for. CapacityScheduler in Hadoop 3.3 reports an
// application's queue as its user typed it, which may be only the last name.
func (q Queues) Named(name string) (paths []string) {
	for _, path := range q {
		if path == name || strings.HasSuffix(path, "."+name) {
			paths = append(paths, path)
		}
	}
	return paths
}

// queueReply is a queue of either scheduler. CapacityScheduler gives last names, and FairScheduler paths.
type queueReply struct {
	QueueName           string
	Queues, ChildQueues struct{ Queue list[queueReply] }
}

func (r queueReply) paths(parent string) Queues {
	path := parent + r.QueueName[strings.LastIndex(r.QueueName, ".")+1:]
	paths := Queues{path}
	for _, child := range slices.Concat(r.Queues.Queue, r.ChildQueues.Queue) {
		paths = append(paths, child.paths(path+".")...)
	}
	return paths
}

// Queues reads the scheduler's queue tree. The reply takes up to 20 KiB a queue, so ask seldom.
func (rm *ResourceManager) Queues(ctx context.Context) (_ Queues, err error) {
	defer annotate(&err, "read the scheduler's queues")
	reply, err := get[struct {
		SchedulerInfo struct {
			queueReply            // CapacityScheduler's root
			RootQueue  queueReply // FairScheduler's
		}
	}](ctx, rm.do, request{path: "/ws/v1/cluster/scheduler", limit: maxQueueTree}, "scheduler")
	if err != nil {
		return nil, err
	}
	for _, root := range []queueReply{reply.SchedulerInfo.queueReply, reply.SchedulerInfo.RootQueue} {
		if paths := root.paths(""); root.QueueName == "root" && len(paths) > 1 {
			slices.Sort(paths)
			return paths, nil
		}
	}
	return nil, errors.New("the reply has no queue beneath root")
}
