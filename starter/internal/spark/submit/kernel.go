package submit

import (
	"context"
	"time"

	"github.com/headroom-scheduler/headroom/internal/loop"
	"github.com/headroom-scheduler/headroom/internal/wire/sparkwire"
)

// agentsWithin is how long a rerun waits for an agent to report an OOM kill, and for the application's workflow to record it.
const agentsWithin = 10 * time.Second

// askAgents looks in the application's record for the cause of a kill that its logs do not explain.
func (r *run) askAgents(ctx context.Context, a *attempt) {
	unexplained := func() bool { return a.Cause == sparkwire.AmbiguousKill && a.output.Diagnosis().Unexplained }
	if a.App == "" || a.Outcome != sparkwire.AppFailed || !unexplained() {
		return
	}
	rerunPossible, within := r.isRepeatable(a.Attempt), recordWithin
	if rerunPossible {
		within = min(agentsWithin, r.cfg.Spark.RerunWait)
	}
	ctx, cancel := context.WithTimeout(ctx, within)
	defer cancel()
	for answered := false; ; answered = true {
		record, err := r.control.Evictions(ctx, a.App)
		if err != nil {
			if !answered && rerunPossible { // Otherwise the cause stays ambiguous, which is true.
				r.say("cannot see whether the kernel killed for a container's own limit: %v", err)
			}
			return
		}
		a.output.Record = record
		if r.diagnose(a); !rerunPossible || !unexplained() || !loop.Sleep(ctx, yarnPollInterval) {
			return
		}
	}
}
