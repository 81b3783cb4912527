package upgrade

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/headroom-scheduler/headroom/temporal-dev/stack/process"
	"github.com/headroom-scheduler/headroom/tests/stack"
)

const holdReason = "restored without Temporal"

// nodeFiles is what a stopped agent has left on the real node.
type nodeFiles struct {
	checkpoint checkpoint
	auditLog   string
	trace      trace
}

// checkpoint is the node's totals in checkpoint.json. An agent without a checkpoint counts from zero.
type checkpoint struct {
	Data struct {
		Account struct {
			Tallies []struct{ Since time.Time }
			Stint   struct{ Containers int }
		}
	}
}

// trace is what `backtest` finds in the recorded trace.
type trace struct{ Containers, Samples int }

func (c *cluster) readNodeFiles(v version) nodeFiles {
	c.TB.Helper()
	return nodeFiles{
		checkpoint: stack.Decode[checkpoint](c.TB, c.stateFile("checkpoint.json")),
		auditLog:   c.stateFile("audit-agent.jsonl"),
		trace:      c.readTrace(v),
	}
}

func (c *cluster) stateFile(name string) string {
	c.TB.Helper()
	return string(stack.Must(os.ReadFile(filepath.Join(c.StateDir(), name)))(c.TB))
}

// runTracedJob runs a job for long enough to be in the trace, which other jobs here may not. An agent samples
// containers every 5 s, records them from their second sample, and `backtest` needs two records.
func (c *cluster) runTracedJob() {
	c.TB.Helper()
	job := c.overcommit()
	c.Throughout(16*time.Second, "the job runs", func() bool { return c.InYARN().Allocated.Memory > 0 })
	stack.Check(c.TB, job.Kill(c.TB.Context()))
	c.awaitIdle()
}

func (c *cluster) readTrace(v version) trace {
	c.TB.Helper()
	return ask[struct{ Trace trace }](c, v, "backtest", c.traceDir, "--policy", "static", "--nodes", "1", "--hours", "0.1").Trace
}

// leaveHold has the release restore the real node out of Temporal's reach, so that only hold.json has the pause.
func (c *cluster) leaveHold() {
	c.TB.Helper()
	noTemporal := fmt.Sprintf("TEMPORAL_ADDRESS=127.0.0.1:%d", stack.Must(process.FreePort())(c.TB))
	printed := succeed(c.TB, append(c.Env(), noTemporal), c.release.headroom, "node", "restore", c.Host, "--direct", "--reason", holdReason, "--json")
	restored := stack.Decode[struct {
		HeldBy []string `json:"held_by"`
	}](c.TB, printed)
	if !slices.Equal(restored.HeldBy, []string{"node"}) {
		c.TB.Fatalf("the hold is stored in %v", restored.HeldBy)
	}
}

// expectContinued checks that today's agent has added to the release's files, and started none of them afresh.
func (c *cluster) expectContinued(before, after nodeFiles) {
	c.TB.Helper()
	was, is := before.checkpoint.Data.Account, after.checkpoint.Data.Account
	if len(was.Tallies) == 0 || !slices.Contains(is.Tallies, was.Tallies[len(was.Tallies)-1]) || is.Stint.Containers <= was.Stint.Containers {
		c.TB.Errorf("the checkpoint had the totals %+v, and has %+v", was, is)
	}
	if added, kept := strings.CutPrefix(after.auditLog, before.auditLog); !kept || added == "" {
		c.TB.Errorf("the audit log was\n%s\nand is\n%s", before.auditLog, after.auditLog)
	}
	if after.trace.Samples <= before.trace.Samples {
		c.TB.Errorf("the trace had %+v, and has %+v", before.trace, after.trace)
	}
}
