package faults

import (
	"github.com/headroom-scheduler/headroom/tests/faults/check"
	"github.com/headroom-scheduler/headroom/tests/faults/plan"
	"github.com/headroom-scheduler/headroom/tests/faults/variant"
)

// Mutant is an agent without one safeguard, and the rounds in which the checker must notice that.
type Mutant struct {
	Name   string
	Edit   variant.Edit
	Rounds []plan.Round
	Breaks check.Kind
}

// Mutants returns the agents that show that the suite can fail.
func Mutants() []Mutant {
	return []Mutant{{
		Name:   "lease-never-lapses",
		Edit:   variant.Skip("nodeagent/internal/resizer/lease.go", "func (l *Lease) Lapsed() error {"),
		Rounds: []plan.Round{{Outage: plan.Kind{Action: plan.Kill, Target: plan.Worker}}},
		Breaks: check.OrphanedOvercommit,
	}, {
		Name:   "resize-has-no-timeout",
		Edit:   variant.Edit{File: "internal/yarn/resize.go", Old: "noDeadline = -1", New: "noDeadline = 0"},
		Rounds: []plan.Round{{Faults: []plan.Fault{{Kind: plan.Kind{Action: plan.Restart, Target: plan.Agent}}}}},
		Breaks: check.KillByResize,
	}, {
		Name:   "orders-are-trusted",
		Edit:   variant.Skip("nodeagent/internal/resizer/order.go", "func (r *Resizer) check(ctx context.Context, order nodewire.ResizeInput) error {"),
		Rounds: []plan.Round{{Faults: []plan.Fault{{Kind: plan.Kind{Action: plan.Stale, Target: plan.Orders}}}}},
		Breaks: check.StaleOrder,
	}}
}
