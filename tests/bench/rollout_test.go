package bench

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"runtime"
	"slices"
	"testing"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"
	sdklog "go.temporal.io/sdk/log"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/workflow"
	"golang.org/x/sync/errgroup"

	"github.com/headroom-scheduler/headroom/internal/config"
	"github.com/headroom-scheduler/headroom/internal/policy/rollout"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/rolloutwire"
	"github.com/headroom-scheduler/headroom/internal/wire/sparkwire"
	"github.com/headroom-scheduler/headroom/internal/wire/totalswire"
	"github.com/headroom-scheduler/headroom/tests/stack"
	"github.com/headroom-scheduler/headroom/workflows"
)

var (
	rolloutRuns = flag.Int("rollout.runs", 500, "simulated rollouts of each kind")
	rolloutSeed = flag.Uint64("rollout.seed", 1001, "the first one's seed")
)

const (
	horizon = 14 * 24 * time.Hour
	// approvalTakes is how long the simulated operator takes.
	approvalTakes = 4 * time.Hour
)

// rolloutOutcomes counts how some simulated rollouts stood after 14 days.
type rolloutOutcomes struct {
	Runs int `json:"runs"`
	// Caught were rolled back before Tier 2.
	Caught     int `json:"rolled_back_before_tier2"`
	RolledBack int `json:"rolled_back"`
	Completed  int `json:"completed"`
	// The median and the longest time to the end, of those that ended.
	MedianDays  float64 `json:"median_days"`
	LongestDays float64 `json:"longest_days"`
}

func (f rolloutOutcomes) share(n int) float64 { return float64(n) / float64(max(1, f.Runs)) }

// BenchmarkRollout runs the real workflow and gates, on the default plan, over simulated jobs. Then it reports jobs to a real Temporal.
func BenchmarkRollout(b *testing.B) {
	var result struct {
		Simulated          bool            `json:"simulated"`
		HarmfulCaught      float64         `json:"harmful_caught"`
		HarmlessRolledBack float64         `json:"harmless_rolled_back"`
		HarmlessCompleted  float64         `json:"harmless_completed"`
		Harmful            rolloutOutcomes `json:"harmful"`
		Harmless           rolloutOutcomes `json:"harmless"`
		NaiveHarmless      rolloutOutcomes `json:"naive_harmless"`
		intake
	}
	result.Simulated = true
	b.Run("gates", func(b *testing.B) {
		result.Harmful, result.Harmless = simulateRollouts(b, *rolloutRuns, 2, rollout.GateJobs), simulateRollouts(b, *rolloutRuns, 1, rollout.GateJobs)
		result.NaiveHarmless = simulateRollouts(b, *rolloutRuns/10, 1, naiveGate)
	})
	b.Run("intake", func(b *testing.B) { result.intake = measureIntake(b) })
	harmful, harmless := result.Harmful, result.Harmless
	result.HarmfulCaught, result.HarmlessRolledBack, result.HarmlessCompleted = harmful.share(harmful.Caught), harmless.share(harmless.RolledBack), harmless.share(harmless.Completed)

	const row = "%-42s%6v%15v%13v%11v%13.4v%14.4v\n"
	fmt.Printf("\n%-42s%6s%15s%13s%11s%13s%14s\n", "simulated", "runs", "before Tier 2", "rolled back", "completed", "median days", "longest days")
	for i, f := range []rolloutOutcomes{harmful, harmless, result.NaiveHarmless} {
		name := []string{"failures doubled", "harmless", "harmless, with a z-test at each judgement"}[i]
		fmt.Printf(row, name, f.Runs, f.Caught, f.RolledBack, f.Completed, f.MedianDays, f.LongestDays)
	}
	fmt.Printf("harmful_caught %.3f, harmless_rolled_back %.3f, harmless_completed %.3f\n", result.HarmfulCaught, result.HarmlessRolledBack, result.HarmlessCompleted)
	result.describe()
	save(b, "rollout", result)
}

type gate func(rolloutwire.Rollout, totalswire.JobRows, time.Time) rolloutwire.GateVerdict

// naiveGate is the baseline: the same steps, with the usual test of two failure rates, at 1%, each time.
func naiveGate(r rolloutwire.Rollout, rows totalswire.JobRows, now time.Time) rolloutwire.GateVerdict {
	verdict, sides := rollout.GateJobs(r, rows, now), map[sparkwire.Arm]totalswire.JobSums{}
	for _, row := range rows {
		if row.Tier == r.Begun()[len(r.Gates)-1].Tier && row.Step == r.Gates[len(r.Gates)-1].Since.UnixMilli() {
			sides[row.Arm] = sides[row.Arm].Plus(row.JobSums)
		}
	}
	if t, u := sides[sparkwire.Treated], sides[sparkwire.Untreated]; t.Jobs > 0 && u.Jobs > 0 {
		pooled, gap := float64(t.Failed+u.Failed)/float64(t.Jobs+u.Jobs), float64(t.Failed)/float64(t.Jobs)-float64(u.Failed)/float64(u.Jobs)
		if gap > 0 && gap*gap > 2.326*2.326*pooled*(1-pooled)*(1/float64(t.Jobs)+1/float64(u.Jobs)) {
			verdict.Result = rolloutwire.Harm
		}
	}
	return verdict
}

func simulateRollouts(b *testing.B, runs int, harm float64, judge gate) rolloutOutcomes {
	plan, ends := stack.Must(config.LoadPlan(""))(b), make([]rolloutwire.Rollout, runs)
	var group errgroup.Group
	group.SetLimit(runtime.NumCPU())
	for i := range ends {
		group.Go(func() (err error) {
			ends[i], err = simulateRollout(plan, *rolloutSeed+uint64(i), harm, judge)
			return err
		})
	}
	stack.Check(b, group.Wait())

	f := rolloutOutcomes{Runs: len(ends)}
	var days []float64
	for _, r := range ends {
		if last := r.Gates[len(r.Gates)-1]; r.Status.Underway() {
			b.Logf("still at %v: %s", r.Plan.Steps[len(r.Gates)-1], last.Verdict.Reason)
		} else {
			days = append(days, r.EndedAt.Sub(r.StartedAt).Hours()/24)
		}
		switch r.Status {
		case rolloutwire.RolledOut:
			f.Completed++
		case rolloutwire.RolledBack:
			if f.RolledBack++; !slices.ContainsFunc(r.Begun(), func(s rolloutwire.Step) bool { return s.Tier == sparkwire.Tier2 }) {
				f.Caught++
			}
		}
	}
	if slices.Sort(days); len(days) > 0 {
		f.MedianDays, f.LongestDays = days[len(days)/2], days[len(days)-1]
	}
	return f
}

// simulateRollout runs the workflow on a clock that skips ahead. No job is known from before its start, and gates are judged hourly.
func simulateRollout(plan rolloutwire.RolloutPlan, seed uint64, harm float64, judge gate) (state rolloutwire.Rollout, _ error) {
	start := time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC)
	jobs := newStream(seed, harm, start)
	var suite testsuite.WorkflowTestSuite
	suite.SetLogger(sdklog.NewStructuredLogger(slog.New(slog.DiscardHandler)))
	env := suite.NewTestWorkflowEnvironment()
	state = rolloutwire.Rollout{Cluster: "default", Subject: rolloutwire.SparkRetries}
	env.SetStartTime(start)
	env.SetTestTimeout(time.Minute)
	env.SetStartWorkflowOptions(client.StartWorkflowOptions{ID: state.WorkflowID(), TaskQueue: wire.ControlQueue(state.Cluster)})
	workflows.Register(env)
	ignore := &testsuite.TestUpdateCallback{OnAccept: func() {}, OnReject: func(error) {}, OnComplete: func(any, error) {}}
	env.RegisterActivityWithOptions(func(_ context.Context, n eventwire.RecordInput) (eventwire.Event, error) {
		if n.Event.Action == eventwire.ActionPause {
			env.RegisterDelayedCallback(func() {
				env.UpdateWorkflow(string(rolloutwire.UpdateApprove), "approve", ignore, rolloutwire.ApproveRequest{})
			}, approvalTakes)
		}
		return n.Event, nil
	}, activity.RegisterOptions{Name: string(eventwire.Record)})
	env.RegisterActivityWithOptions(func(_ context.Context, r rolloutwire.Rollout) (rolloutwire.GateVerdict, error) {
		now := env.Now().UTC()
		jobs.advance(r, now)
		verdict := judge(r, jobs.rows(r), now)
		verdict.Next = wire.Duration(now.Truncate(time.Hour).Add(time.Hour).Sub(now))
		return verdict, nil
	}, activity.RegisterOptions{Name: string(rolloutwire.JudgeGate)})

	env.RegisterDelayedCallback(func() {
		env.UpdateWorkflow(string(rolloutwire.UpdateStart), "start", ignore, rolloutwire.StartRequest{Plan: plan})
	}, 0)
	env.RegisterDelayedCallback(func() { env.SetContinueAsNewSuggested(true) }, horizon)
	env.ExecuteWorkflow(rolloutwire.Workflow, state)
	next, ok := errors.AsType[*workflow.ContinueAsNewError](env.GetWorkflowError())
	if !ok {
		return state, fmt.Errorf("seed %d: the workflow ended with %w", seed, env.GetWorkflowError())
	}
	err := converter.GetDefaultDataConverter().FromPayloads(next.Input, &state)
	return state, err
}
