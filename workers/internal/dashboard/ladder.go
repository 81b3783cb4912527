package dashboard

import (
	"cmp"
	"slices"

	"github.com/headroom-scheduler/headroom/internal/spark/sparklog"
	"github.com/headroom-scheduler/headroom/internal/wire/sparkwire"
)

// rung is the plugin's name for one, and what it means to a job's owner.
type rung struct{ name, Label string }

var rungs = []rung{
	{"base", "As submitted"}, {"double_cpus", "Twice the cpus"}, {"whole_executor", "A whole executor"},
	{"2x", "2× executor"}, {"3x", "3× executor"}, {"4x", "4× executor"},
}

// causes say, after "after", what made a task climb.
var causes = map[sparklog.Signature]string{
	sparklog.Heap: "a heap OOM", sparklog.JVM: "a JVM OOM", sparklog.Execution: "an execution memory OOM",
	sparklog.Direct: "a direct memory OOM", sparklog.OffHeap: "an off-heap OOM", sparklog.Python: "a Python OOM",
	sparklog.Container: "passing its memory limit", sparklog.Unfixable: "a limit that memory does not move",
	sparklog.Eviction: "an eviction", sparklog.Unexplained: "an unexplained kill",
}

// ladder has a row for each task that climbed, and a column for each rung.
type ladder struct {
	Rungs []rung
	Tasks []task
	// Highest is the label of the highest rung that any reached.
	Highest string
	// Cut is true if later climbs may not have been kept.
	Cut bool
}

type task struct {
	Stage, Partition int
	Steps            []attempt
	// Top is the index of its highest rung.
	Top int
}

// attempt is a task's time on a rung. After is why it came there, and Stuck why it failed there and could go no higher.
type attempt struct{ After, Stuck string }

func ladderOf(climbs []sparkwire.Climb) ladder {
	l, highest := ladder{Rungs: rungs, Cut: len(climbs) >= sparkwire.MaxClimbs}, 0
	for _, c := range climbs {
		height := slices.IndexFunc(rungs, func(r rung) bool { return r.name == c.Rung })
		if height < 0 {
			continue
		}
		i := slices.IndexFunc(l.Tasks, func(t task) bool { return t.Stage == c.Stage && t.Partition == c.Partition })
		if i < 0 {
			i, l.Tasks = len(l.Tasks), append(l.Tasks, task{Stage: c.Stage, Partition: c.Partition, Steps: make([]attempt, len(rungs))})
		}
		t, cause := &l.Tasks[i], cmp.Or(causes[sparklog.Signature(c.Signature)], "a failure")
		if c.Stuck {
			t.Steps[height].Stuck = cause
		} else {
			t.Steps[height].After = cause
		}
		t.Top, highest = max(t.Top, height), max(highest, height)
	}
	l.Highest = rungs[highest].Label
	return l
}
