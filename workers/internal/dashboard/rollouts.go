package dashboard

import (
	"context"
	"net/http"

	"github.com/headroom-scheduler/headroom/internal/wire/rolloutwire"
)

// step is one of a rollout's plan.
type step struct {
	rolloutwire.Step
	// The gate is zero until the step begins.
	rolloutwire.Gate
	// Status says where the step is in a word or two, and Tone colours that: good, warn, bad, busy or none.
	Status, Tone string
	// Latest is true of the last step that has begun.
	Latest bool
}

func (d *dashboard) serveRollouts(w http.ResponseWriter, r *http.Request) {
	if rollouts, frame, ok := load(d, w, r, d.rollouts, struct{}{}, "rollouts", "Rollouts"); ok {
		d.pages.rollouts.render(w, http.StatusOK, frame, rollouts)
	}
}

func (d *dashboard) readRollouts(ctx context.Context, _ struct{}) ([]rolloutwire.Rollout, error) {
	return d.workflows.LastRollouts(ctx, rolloutwire.Subjects()...)
}

// place is where one of a comparison's three figures lies on the track that they share.
func place(c rolloutwire.Comparison, figure float64) string {
	return length(figure, 1.1*max(c.Treated, c.Expected, c.Limit))
}

func stepsOf(r rolloutwire.Rollout) []step {
	steps := make([]step, len(r.Plan.Steps))
	for i := range steps {
		s := step{Step: r.Plan.Steps[i], Latest: i == len(r.Gates)-1}
		if i < len(r.Gates) {
			s.Gate = r.Gates[i]
		}
		s.Status, s.Tone = statusOf(r, i)
		steps[i] = s
	}
	return steps
}

func statusOf(r rolloutwire.Rollout, i int) (words, tone string) {
	if i >= len(r.Gates) {
		switch {
		case !r.Status.Underway():
			return "not reached", "none"
		case i == len(r.Gates) && r.Status == rolloutwire.AwaitingApproval:
			return "awaits approval", "warn"
		case r.Plan.NeedsApproval(i) && (i > len(r.Gates) || !r.NextApproved):
			return "needs approval", "none"
		}
		return "to come", "none"
	}
	switch result := r.Gates[i].Verdict.Result; {
	case result == rolloutwire.Pass:
		return "passed", "good"
	case i < len(r.Gates)-1 || r.Status == rolloutwire.RolledOut || r.GateForced && result != rolloutwire.Harm:
		return "passed by an operator", "warn"
	case result == rolloutwire.Harm:
		return "harm", "bad"
	case r.Status == rolloutwire.RolledBack:
		return "rolled back", "bad"
	case result == "":
		return "not judged yet", "busy"
	}
	return "waiting", "busy"
}
