package bench

import (
	"context"
	"fmt"
	"slices"
	"syscall"
	"time"

	"github.com/headroom-scheduler/headroom/tests/rig/spark"
)

// otherJob fails, or loses executors, for a reason that is not memory.
type otherJob struct {
	name string
	kind spark.Kind
	// kills is how often one partition's executor is taken, at most, and signal is how.
	kills  int
	signal syscall.Signal
	// plain means that the failure says what it is, so that even the cpu rungs are wrong.
	plain bool
}

var otherMix = []otherJob{
	{name: "exception", kind: spark.Exception, plain: true},
	{name: "huge-array", kind: spark.HugeArray, plain: true},
	{name: "system-exit", kind: spark.Exit},
	{name: "sigkill-thrice", kind: spark.AwaitKill, kills: 3, signal: syscall.SIGKILL},
	{name: "sigterm-thrice", kind: spark.AwaitKill, kills: 3, signal: syscall.SIGTERM},
	{name: "sigkill-until-failed", kind: spark.AwaitKill, kills: 100, signal: syscall.SIGKILL},
}

// submission has tasks that outlast the chosen one's failure, and so share its executor's fate.
func (j otherJob) submission() spark.Submission {
	return spark.Submission{
		Workload: spark.Workload{Kind: j.kind, Tasks: slots, Work: taskWork, Attempts: j.kills},
		Conf:     sharedConf,
	}
}

// otherRow is what Headroom did about such a job.
type otherRow struct {
	Name      string `json:"name"`
	Succeeded bool   `json:"succeeded"`
	Failures  int    `json:"failed_attempts"`

	CPUClimbs    int `json:"cpu_climbs"`
	LargerClimbs int `json:"larger_executor_climbs"`
	Reruns       int `json:"reruns"`
	False        int `json:"false_escalations"`

	Logs string `json:"logs"`
}

func (r *sparkRig) measureOther(ctx context.Context, j otherJob) (otherRow, error) {
	row := otherRow{Name: j.name}
	err := r.onStandalone(ctx, j.name, false, func(v jobCluster) error {
		run, err := v.startHeadroom(ctx, j.submission())
		if err != nil {
			return err
		}
		defer run.Kill()
		for i := range j.kills {
			held, ok := run.nextWaitingAttempt(ctx, i)
			if !ok {
				break
			}
			if err := syscall.Kill(held.PID, j.signal); err != nil {
				return fmt.Errorf("signal executor %s: %w", held.Executor, err)
			}
		}
		row, err = j.judge(ctx, v, run)
		return err
	})
	fmt.Println(row)
	return row, err
}

// nextWaitingAttempt waits until an attempt waits to be killed, unless the job ends first.
func (r *sparkRun) nextWaitingAttempt(ctx context.Context, attempt int) (spark.WaitingAttempt, bool) {
	ctx, cancel := context.WithDeadline(ctx, r.began.Add(sparkTimeout))
	defer cancel()
	if r.Await(ctx, "an attempt waits", func() bool { return len(r.WaitingAttempts()) > attempt }) != nil {
		return spark.WaitingAttempt{}, false
	}
	return r.WaitingAttempts()[attempt], true
}

// judge waits for the run. A bare kill may earn the cpu rungs, and nothing more.
func (j otherJob) judge(ctx context.Context, v jobCluster, run *sparkRun) (otherRow, error) {
	row := otherRow{Name: j.name, Logs: v.dir}
	outcome, err := run.finish(ctx)
	if err != nil {
		return row, err
	}
	row.Succeeded, row.Reruns = outcome.Right, outcome.Applications-1
	climbs, err := run.climbs()
	if err != nil {
		return row, err
	}
	for _, climb := range climbs {
		if slices.Index(rungs, climb.Rung) < slices.Index(rungs, "2x") {
			row.CPUClimbs++
		} else {
			row.LargerClimbs++
		}
	}
	if row.False = row.LargerClimbs + row.Reruns; j.plain {
		row.False += row.CPUClimbs
	}

	events, err := run.Events()
	if err != nil {
		return row, err
	}
	row.Failures = len(slices.DeleteFunc(events.Tasks, func(t spark.Task) bool { return t.Reason == "Success" }))
	if row.Failures == 0 {
		return row, fmt.Errorf("no task failed in %v, so nothing was put to the test", time.Since(run.began).Round(time.Second))
	}
	return row, nil
}
