package spark

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/headroom-scheduler/headroom/internal/policy/rollout"
	"github.com/headroom-scheduler/headroom/internal/spark/jobname"
	"github.com/headroom-scheduler/headroom/internal/spark/sparklog"
	"github.com/headroom-scheduler/headroom/internal/wire/sparkwire"
)

// nextAttempt is how long YARN may take to start a failed application again.
const nextAttempt = 10 * time.Minute

var errUnfinished = errors.New("the application may still run")

// readOutcome returns how an application ended.
func readOutcome(log sparklog.EventLog, now time.Time, abandoned time.Duration) (sparkwire.JobOutcome, error) {
	var examiner sparklog.Examiner
	for _, path := range log.Paths {
		if err := examiner.ReadPath(path); err != nil {
			return sparkwire.JobOutcome{}, err
		}
	}
	all := examiner.Diagnoses()
	d := all[0]
	a, failed := d.Account, d.Outcome != sparklog.Succeeded
	// Some file systems leave the time of a file that is still open as it was.
	switch silent := min(now.Sub(log.Modified), now.Sub(a.EndedAt)); {
	case len(all) > 1:
		return sparkwire.JobOutcome{}, fmt.Errorf("%s has several applications; ingest it by itself", log.Paths[0])
	// A submitter that reruns its job reports the whole run.
	case silent < abandoned && (d.Outcome == sparklog.Unknown || failed && a.Settings[sparkwire.KeyRerunnable] != ""),
		silent < min(nextAttempt, abandoned) && failed && a.Attempt > 0:
		return sparkwire.JobOutcome{}, errUnfinished
	case a.StartedAt.IsZero() || d.App == "":
		return sparkwire.JobOutcome{}, fmt.Errorf("%s is not an event log, or lacks the application's start", log.Paths[0])
	}

	job := sparkwire.JobInfo{Job: jobname.Of(d.Name), Queue: cmp.Or(a.Settings[sparkwire.KeyQueue], sparkwire.DefaultQueue), User: a.User}
	if stated := a.Settings[sparkwire.KeyJob]; stated != "" {
		job.Job = jobname.Literal(stated)
	}
	job.Tier, _ = sparkwire.ParseTier(a.Settings[sparkwire.KeyTier]) // without one, the rules decide
	assigned, _ := time.Parse(time.RFC3339Nano, a.Settings[sparkwire.KeyAssignedAt])
	return sparkwire.JobOutcome{
		Key: cmp.Or(a.Settings[sparkwire.KeyRun], d.App), App: d.App, JobInfo: job,
		Arm:       rollout.ArmOf(sparkwire.Arm(a.Settings[sparkwire.KeyArm]), d.Plugin.State != "" && d.Plugin.State != "declined", a.Local),
		StartedAt: cmp.Or(assigned, a.StartedAt), Seconds: a.EndedAt.Sub(a.StartedAt).Seconds(), MBSeconds: d.DriverMBSeconds + d.ExecutorMBSeconds,
		Failed: failed, Cause: sparkwire.Cause(d.Cause), Retries: a.Retries,
	}, nil
}
