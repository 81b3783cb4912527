// Package eviction is the workflow that relieves one node of one shortage, stage by
// stage. It is a child of the node's. Which stage comes next is the policy's answer to
// a fresh reading, so after any crash it goes on from wherever the node really is.
package eviction

import (
	"fmt"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/evictionwire"
	"github.com/headroom-scheduler/headroom/workflows/internal/steps"
)

const (
	// settle covers a heartbeat of the NodeManager, by which YARN learns what has ended.
	settle = 2 * time.Second
	// maxRounds bounds the history. If the shortage outlasts them, the agent reports it again.
	maxRounds = 30
	// maxInVain is how many orders in a row may be refused or fail.
	maxInVain = 4
)

type eviction struct {
	evictionwire.EvictionState
	evictionwire.EvictionResult
	givingBack []workflow.Future
}

// Workflow runs an eviction until the shortage is over, or nothing more can be done about it.
func Workflow(ctx workflow.Context, state evictionwire.EvictionState) (evictionwire.EvictionResult, error) {
	if err := state.Node.Check(); err != nil {
		return evictionwire.EvictionResult{}, steps.Invalid("%v; only a node's workflow starts an eviction", err)
	}
	if err := steps.CheckStart(ctx, state.Node.EvictionID(), state.Node.Cluster, state.Version); err != nil {
		return evictionwire.EvictionResult{}, err
	}
	e := &eviction{EvictionState: state}
	inVain := 0
	for range maxRounds {
		asked := e.Progress
		survey, err := e.survey(ctx)
		if err != nil {
			return e.conclude(ctx, "the agent did not answer: "+steps.Cause(err))
		}
		switch plan := e.clear(ctx, survey); {
		case plan.Stage == "":
			return e.conclude(ctx, plan.Reason)
		case plan.Stage == eventwire.StageWait:
		case plan.Stage == eventwire.StageApplication && len(plan.Victims) == 0 && len(e.BudgetUnknown) > 0:
			return e.conclude(ctx, "the fleet's limit on killing applications could not be checked")
		case plan.Stage == eventwire.StageApplication && len(plan.Victims) == 0:
			return e.conclude(ctx, "the fleet's limit on killing applications is reached")
		case budgeted(plan) && len(plan.Victims) == 0:
			continue // with other victims
		case e.carryOut(ctx, survey, e.order(survey, asked, plan)):
			e.Stages, inVain = append(e.Stages, plan.Stage), 0
		default:
			if inVain++; inVain == maxInVain {
				return e.conclude(ctx, "its orders come to nothing")
			}
		}
		if err := workflow.Sleep(ctx, settle); err != nil {
			return e.EvictionResult, err
		}
	}
	return e.conclude(ctx, fmt.Sprintf("the node is still short after %d readings", maxRounds))
}

func (e *eviction) conclude(ctx workflow.Context, reason string) (evictionwire.EvictionResult, error) {
	for _, filed := range e.givingBack {
		_ = filed.Get(ctx, nil) // if it fails, the budget errs on the application's side
	}
	e.Reason = reason
	return e.EvictionResult, nil
}

// record audits what no agent knows of.
func (e *eviction) record(ctx workflow.Context, event eventwire.Event) {
	e.Events = append(e.Events, steps.Record(ctx, e.Node, event))
}
