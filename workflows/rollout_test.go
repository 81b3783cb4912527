package workflows_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"go.temporal.io/sdk/temporal"

	"github.com/headroom-scheduler/headroom/internal/policy"
	"github.com/headroom-scheduler/headroom/internal/wire"
)

// rolloutScript has a gate that says what the test has set, once.
type rolloutScript struct {
	*script
	state    wire.Rollout
	says     wire.GateResult
	held     bool
	gateErr  error
	enacted  []wire.Rollout
	enactErr error
}

func newRolloutScript(t *testing.T, subject wire.Subject) *rolloutScript {
	state := wire.Rollout{Cluster: self.Cluster, Subject: subject}
	s := &rolloutScript{script: newScriptOf(t, state.WorkflowID()), state: state, says: wire.Wait}
	s.register(map[string]any{
		wire.ActivityGate: func(context.Context, wire.Rollout) (wire.GateVerdict, error) {
			verdict := wire.GateVerdict{Result: s.says, Reason: string(s.says), Held: s.held, Next: wire.Duration(7 * time.Second)}
			s.says = wire.Wait
			return verdict, s.gateErr
		},
		wire.ActivityEnact: func(_ context.Context, r wire.Rollout) error {
			s.enacted = append(s.enacted, r)
			return s.enactErr
		},
	})
	return s
}

// after does something, and checks where the rollout then stands.
func (s *rolloutScript) after(what string, do func(), status wire.Status, steps int) {
	s.then(do)
	s.then(func() {
		var r wire.Rollout
		answer, err := s.env.QueryWorkflow(wire.QueryStatus)
		if err := errors.Join(err, answer.Get(&r)); err != nil || r.Status != status || len(r.Gates) != steps {
			s.Errorf("after %s it is %s at step %d (%s): %v", what, r.Status, len(r.Gates), r.Reason, err)
		}
	})
}

func (s *rolloutScript) sends(name string, payload any) func() {
	return func() { s.update(name, payload) }
}

func (s *rolloutScript) gate(says wire.GateResult) func() { return func() { s.says = says } }

func (s *rolloutScript) refuses(name string, payload any, why string) {
	var err *error
	s.then(func() { err = s.update(name, payload) })
	s.then(func() { s.expectError(err, why) })
}

func (s *rolloutScript) end() wire.Rollout {
	s.then(func() { s.env.SetContinueAsNewSuggested(true) })
	s.env.ExecuteWorkflow(wire.RolloutWorkflow, s.state)
	return carriedOver[wire.Rollout](s.script)
}

func launch(steps ...wire.Step) wire.StartRequest {
	for i := range steps {
		steps[i].Bake, steps[i].Evidence = 1, 1
	}
	return wire.StartRequest{Plan: wire.RolloutPlan{Steps: steps}}
}

func TestARolloutOfMemoryRetries(t *testing.T) {
	s := newRolloutScript(t, wire.SparkRetries)
	plan := launch(wire.Step{Tier: wire.AdHoc, Percent: 10}, wire.Step{Tier: wire.AdHoc, Percent: 100}, wire.Step{Tier: wire.Tier1, Percent: 100})
	s.refuses(wire.UpdateRollback, wire.Note{}, "no rollout")
	s.refuses(wire.UpdateStart, launch(wire.Step{Tier: "tier9", Percent: 10}), "not a tier")
	s.after("its start", s.sends(wire.UpdateStart, plan), wire.Running, 1)
	s.refuses(wire.UpdateStart, plan, "under way")
	s.refuses(wire.UpdateApprove, wire.ApproveRequest{}, "nothing waits")
	s.after("a pass that is an error", func() { s.says, s.gateErr = wire.Pass, temporal.NewNonRetryableApplicationError("down", "", nil) }, wire.Running, 1)
	s.after("a pause", func() { s.gateErr = nil; s.update(wire.UpdatePause, wire.Note{}) }, wire.Paused, 1)
	s.after("a pass under it", s.gate(wire.Pass), wire.Paused, 1)
	s.after("resuming", s.sends(wire.UpdateResume, wire.Note{}), wire.Running, 1)
	s.after("a pass", s.gate(wire.Pass), wire.Running, 2)
	s.after("forcing the gate before Tier 1", s.sends(wire.UpdateApprove, wire.ApproveRequest{Force: true}), wire.AwaitingApproval, 2)
	s.after("harm while it waits", s.gate(wire.Harm), wire.RolledBack, 2)

	s.then(s.sends(wire.UpdateForce, wire.ForceRequest{Job: "stays-out", Arm: wire.ForcedOut}))
	s.after("a new start", s.sends(wire.UpdateStart, launch(plan.Plan.Steps[2])), wire.AwaitingApproval, 0)
	s.after("approval", s.sends(wire.UpdateApprove, wire.ApproveRequest{}), wire.Running, 1)
	s.after("the last pass", s.gate(wire.Pass), wire.RolledOut, 1)
	s.refuses(wire.UpdateStart, plan, "have been rolled out")
	for _, f := range []wire.ForceRequest{{Job: "a", Arm: wire.ForcedIn}, {Job: "a", Arm: wire.ForcedOut}, {Job: "b", Arm: wire.ForcedIn}, {Job: "b"}} {
		s.then(s.sends(wire.UpdateForce, f))
	}
	s.after("a signal", func() { s.env.SignalWorkflow(wire.SignalRollback, "any text") }, wire.RolledBack, 1)
	if r := s.end(); r.Reason != "any text" || len(r.Plan.ForceIn) != 0 || len(r.Plan.ForceOut) != 2 || len(s.enacted) > 0 {
		t.Errorf("the next run starts with %+v", r)
	}
}

func TestARolloutOfAPolicyTellsTheFleetOfEachStep(t *testing.T) {
	s := newRolloutScript(t, wire.NodePolicy)
	plan := launch(wire.Step{Percent: 10}, wire.Step{Percent: 50, Approval: true})
	plan.Plan.Policy = new(policy.Default())
	s.refuses(wire.UpdateStart, launch(wire.Step{Tier: wire.AdHoc, Percent: 10}), "the plan is for")
	s.after("its start", s.sends(wire.UpdateStart, plan), wire.Running, 1)
	s.after("a stop", func() { s.held = true }, wire.Running, 1)
	s.after("a pass on what happened under it", func() { s.held, s.says = false, wire.Pass }, wire.Running, 1)
	s.after("a pass", s.gate(wire.Pass), wire.AwaitingApproval, 1)
	s.refuses(wire.UpdateApprove, wire.ApproveRequest{}, "no longer passes")
	s.after("forcing", s.sends(wire.UpdateApprove, wire.ApproveRequest{Force: true}), wire.Running, 2)
	s.after("a last pass that the fleet does not follow", func() {
		s.says, s.enactErr = wire.Pass, temporal.NewNonRetryableApplicationError("dropped", wire.ErrOutdated, nil)
	}, wire.RolledBack, 2)
	if r := s.end(); r.Reason != "dropped" || r.Pending || len(s.enacted) != 5 || len(s.enacted[2].Gates) != 2 || s.enacted[3].Status != wire.RolledOut {
		t.Errorf("after %d calls the next run starts with %+v", len(s.enacted), r)
	}
}

func TestADaysJobsCountOnceAndOutliveTheirLedger(t *testing.T) {
	entry := func(key string) wire.JobEntry {
		_, e := policy.EntryOf(wire.Rollout{}, wire.JobOutcome{Key: key, Arm: wire.Treated})
		return e
	}
	state := wire.JobLedger{Cluster: self.Cluster, Shard: wire.Shard{Day: wire.DayOf(time.Now()), Number: 3}}
	s := newScriptOf(t, state.WorkflowID())
	s.then(func() { s.update(wire.UpdateCountJobs, []wire.JobEntry{entry("a"), entry("b"), entry("a")}) })
	s.then(func() { s.env.SetContinueAsNewSuggested(true) })
	s.env.ExecuteWorkflow(wire.JobsWorkflow, state)

	state, s = carriedOver[wire.JobLedger](s), newScriptOf(t, state.WorkflowID())
	var days wire.JobDays
	s.register(map[string]any{wire.ActivityCarry: func(_ context.Context, l wire.JobLedger) error {
		days.Add(l)
		days.Add(l)
		return nil
	}})
	var repeated *error
	s.then(func() { repeated = s.update(wire.UpdateCountJobs, []wire.JobEntry{entry("b")}) })
	s.then(func() { s.update(wire.UpdateCountJobs, []wire.JobEntry{entry("b"), entry("c")}) })
	s.env.ExecuteWorkflow(wire.JobsWorkflow, state)
	if s.expectError(repeated, "they are counted"); s.env.GetWorkflowError() != nil || policy.ReportJobs(days).Total.Treated != 3 {
		t.Errorf("it carries %+v: %v", days, s.env.GetWorkflowError())
	}
}
