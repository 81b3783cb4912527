package spark

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/headroom-scheduler/headroom/internal/policy"
	"github.com/headroom-scheduler/headroom/internal/spark/jobname"
	"github.com/headroom-scheduler/headroom/internal/spark/sparklog"
	"github.com/headroom-scheduler/headroom/internal/wire"
)

// nextAttempt is how long YARN may take to start a failed application again.
const nextAttempt = 10 * time.Minute

var errUnfinished = errors.New("the application may still run")

// readOutcome returns how an application ended.
func readOutcome(log sparklog.EventLog, now time.Time, abandoned time.Duration) (wire.JobOutcome, error) {
	var examiner sparklog.Examiner
	for _, path := range log.Paths {
		if err := examiner.ReadPath(path); err != nil {
			return wire.JobOutcome{}, err
		}
	}
	all := examiner.Diagnoses()
	d := all[0]
	a, failed := d.Account, d.Outcome != sparklog.Succeeded
	// Some file systems leave the time of a file that is still open as it was.
	switch silent := min(now.Sub(log.Modified), now.Sub(a.EndedAt)); {
	case len(all) > 1:
		return wire.JobOutcome{}, fmt.Errorf("%s has several applications; ingest it by itself", log.Paths[0])
	// A submitter that reruns its job reports the whole run.
	case silent < abandoned && (d.Outcome == sparklog.Unknown || failed && a.Settings[wire.KeyRerunnable] != ""),
		silent < min(nextAttempt, abandoned) && failed && a.Attempt > 0:
		return wire.JobOutcome{}, errUnfinished
	case a.StartedAt.IsZero() || d.App == "":
		return wire.JobOutcome{}, fmt.Errorf("%s is not an event log, or lacks the application's start", log.Paths[0])
	}

	job := wire.JobInfo{Job: jobname.Of(d.Name), Queue: cmp.Or(a.Settings[wire.KeyQueue], wire.DefaultQueue), User: a.User}
	if stated := a.Settings[wire.KeyJob]; stated != "" {
		job.Job = jobname.Literal(stated)
	}
	job.Tier, _ = wire.ParseTier(a.Settings[wire.KeyTier]) // without one, the rules decide
	assigned, _ := time.Parse(time.RFC3339Nano, a.Settings[wire.KeyAssignedAt])
	return wire.JobOutcome{
		Key: cmp.Or(a.Settings[wire.KeyRun], d.App), App: d.App, JobInfo: job,
		Arm:       policy.ArmOf(wire.Arm(a.Settings[wire.KeyArm]), d.Plugin.State != "" && d.Plugin.State != "declined", a.Local),
		StartedAt: cmp.Or(assigned, a.StartedAt), Seconds: a.EndedAt.Sub(a.StartedAt).Seconds(), MBSeconds: d.DriverMBSeconds + d.ExecutorMBSeconds,
		Failed: failed, Cause: wire.Cause(d.Cause), Retries: a.Retries,
	}, nil
}
