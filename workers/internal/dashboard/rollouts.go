package dashboard

import (
	"context"
	"net/http"

	"github.com/headroom-scheduler/headroom/internal/wire/rolloutwire"
)

// rolloutView is a subject's last rollout, with all the steps of its plan.
type rolloutView struct {
	rolloutwire.Rollout
	Steps []step
}

type step struct {
	rolloutwire.Step
	// The gate is zero until the step begins.
	rolloutwire.Gate
	// Status says where the step is in a word or two, and Tone colours that: good, warn, bad, busy or none.
	Status, Tone string
	// Latest is true of the last step that has begun.
	Latest      bool
	Comparisons []comparison
}

// comparison has the places of its three figures on one track.
type comparison struct {
	rolloutwire.Comparison
	TreatedAt, ExpectedAt, LimitAt string
}

func (d *dashboard) serveRollouts(w http.ResponseWriter, r *http.Request) {
	if rollouts, frame, ok := load(d, w, r, d.rollouts, struct{}{}, "rollouts", "Rollouts"); ok {
		d.pages.rollouts.render(w, http.StatusOK, frame, rollouts)
	}
}

func (d *dashboard) readRollouts(ctx context.Context, _ struct{}) (rollouts []rolloutView, _ error) {
	for _, subject := range rolloutwire.Subjects() {
		r, err := d.workflows.Rollout(ctx, subject)
		if err != nil {
			return nil, err
		}
		if r.Status != "" {
			rollouts = append(rollouts, rolloutView{r, stepsOf(r)})
		}
	}
	return rollouts, nil
}

func stepsOf(r rolloutwire.Rollout) []step {
	steps := make([]step, len(r.Plan.Steps))
	for i := range steps {
		s := step{Step: r.Plan.Steps[i], Latest: i == len(r.Gates)-1}
		if i < len(r.Gates) {
			s.Gate = r.Gates[i]
		}
		s.Status, s.Tone = statusOf(r, i)
		for _, c := range s.Verdict.Comparisons {
			whole := 1.1 * max(c.Treated, c.Expected, c.Limit)
			s.Comparisons = append(s.Comparisons, comparison{c, length(c.Treated, whole), length(c.Expected, whole), length(c.Limit, whole)})
		}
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
