// Package eviction is the workflow that relieves one node of one shortage, stage by
// stage. It is a child of the node's workflow. Which stage comes next is the policy's answer to
// a fresh reading, so after any crash it goes on from wherever the node really is.
package eviction

import (
	"fmt"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/evictionwire"
	"github.com/headroom-scheduler/headroom/workflows/internal/flow"
)

const (
	// stageInterval covers a heartbeat of the NodeManager, by which YARN learns what has ended.
	stageInterval = 2 * time.Second
	// maxRounds bounds the history. If the shortage outlasts them, the agent reports it again.
	maxRounds = 30
	// maxFailures is how many orders in a row may be refused or fail.
	maxFailures = 4
)

type eviction struct {
	evictionwire.EvictionState
	evictionwire.EvictionResult
	// refunds wait for signal budgets that are being given back.
	refunds []func(workflow.Context)
}

// Workflow runs an eviction until the shortage is over, or nothing more can be done about it.
func Workflow(ctx workflow.Context, state evictionwire.EvictionState) (evictionwire.EvictionResult, error) {
	if err := state.Node.Check(); err != nil {
		return evictionwire.EvictionResult{}, flow.Invalid("%v; only a node's workflow starts an eviction", err)
	}
	if err := flow.Begin(ctx, state.Node.EvictionID(), state.Node.Cluster, &state.Version); err != nil {
		return evictionwire.EvictionResult{}, err
	}
	e := &eviction{EvictionState: state}
	failures := 0
	for range maxRounds {
		progress := e.Progress
		survey, err := e.survey(ctx)
		if err != nil {
			return e.end(ctx, "the agent did not answer: "+flow.Cause(err))
		}
		switch plan := e.applyLimits(ctx, survey); {
		case plan.Stage == "":
			return e.end(ctx, plan.Reason)
		case plan.Stage == eventwire.StageWait:
		case plan.Stage == eventwire.StageApplication && len(plan.Victims) == 0 && len(e.BudgetUnknown) > 0:
			return e.end(ctx, "the fleet's limit on killing applications could not be checked")
		case plan.Stage == eventwire.StageApplication && len(plan.Victims) == 0:
			return e.end(ctx, "the fleet's limit on killing applications is reached")
		case needsBudget(plan) && len(plan.Victims) == 0:
			continue // with other victims
		case e.carryOut(ctx, survey, e.order(survey, progress, plan)):
			e.Stages, failures = append(e.Stages, plan.Stage), 0
		default:
			if failures++; failures == maxFailures {
				return e.end(ctx, "its orders come to nothing")
			}
		}
		if err := workflow.Sleep(ctx, stageInterval); err != nil {
			return e.EvictionResult, err
		}
	}
	return e.end(ctx, fmt.Sprintf("the node is still short after %d readings", maxRounds))
}

func (e *eviction) end(ctx workflow.Context, reason string) (evictionwire.EvictionResult, error) {
	for _, wait := range e.refunds {
		wait(ctx)
	}
	e.Reason = reason
	return e.EvictionResult, nil
}

// record audits what no agent knows of.
func (e *eviction) record(ctx workflow.Context, event eventwire.Event) {
	e.Events = append(e.Events, flow.Record(ctx, e.Node, event))
}
