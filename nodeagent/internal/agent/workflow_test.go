package agent_test

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"log/slog"
	"testing/synctest"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/interceptor"
	sdklog "go.temporal.io/sdk/log"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/headroom-scheduler/headroom/activities"
	"github.com/headroom-scheduler/headroom/internal/policy/reconcile"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/evictionwire"
	"github.com/headroom-scheduler/headroom/internal/wire/nodewire"
	"github.com/headroom-scheduler/headroom/workflows"
)

// nodeWorkflow is the real workflow of the world's node, with the evictions that it starts, in the SDK's test environment.
// Only the workers' activities are stand-ins: they ask the real policy, grant every victim, and store nothing.
type nodeWorkflow struct {
	env   *testsuite.TestWorkflowEnvironment
	ended chan struct{}
}

// startWorkflow replaces the node's workflow by one that continues from a state.
func (r *rig) startWorkflow(state nodewire.NodeState) {
	r.endWorkflow()
	var suite testsuite.WorkflowTestSuite
	suite.SetLogger(sdklog.NewStructuredLogger(slog.New(slog.DiscardHandler)))
	env, ended := suite.NewTestWorkflowEnvironment(), make(chan struct{})
	env.SetTestTimeout(forever)
	env.SetStartWorkflowOptions(client.StartWorkflowOptions{ID: self.WorkflowID(), TaskQueue: wire.ControlQueue(self.Cluster)})
	env.SetContinuedExecutionRunID("earlier") // so that the state's epoch stands
	env.SetWorkerOptions(worker.Options{Interceptors: []interceptor.WorkerInterceptor{&onTheWorldsClock{world: r.world}}})
	workflows.Register(env)
	activities.RegisterAgent(env, queue{r.world})
	activities.Register(env, nodewire.Decide, func(_ context.Context, in nodewire.DecideInput) (nodewire.DecideResult, error) {
		in.FleetLimits = get(r.world, &r.fleetLimits)
		decided := reconcile.Decide(in)
		decided.FleetLimits, decided.Event.TraceID = &in.FleetLimits, "from the workflow"
		return decided, nil
	})
	activities.Register(env, eventwire.Record, func(_ context.Context, in eventwire.RecordInput) (eventwire.Event, error) { return in.Event, nil })
	activities.Register(env, evictionwire.RecordVictims, func(context.Context, evictionwire.RecordVictimsInput) (wire.None, error) { return nil, nil })
	activities.Register(env, evictionwire.RequestEviction, func(_ context.Context, request evictionwire.EvictionRequest) (granted []string, _ error) {
		for _, v := range request.Victims {
			granted = append(granted, v.Victim.ID())
		}
		return granted, nil
	})
	env.RegisterActivityWithOptions(func() error { <-ended; return nil }, activity.RegisterOptions{Name: keepBusy})

	state.Node = self
	go func() {
		defer close(ended)
		env.ExecuteWorkflow(nodewire.Workflow, state)
	}()
	synctest.Wait()
	r.set(func() { r.running = nodeWorkflow{env, ended} })
}

func (r *rig) endWorkflow() {
	if w := get(r.world, &r.running); w.env != nil {
		w.env.CancelWorkflow()
		<-w.ended
	}
}

// The test environment has a clock of its own, which jumps to the next timer whenever no activity runs.
// An activity that never ends makes timers take their time, and workflow.Now is replaced.
const (
	keepBusy = "keep busy"
	forever  = 1000 * time.Hour
)

type onTheWorldsClock struct {
	interceptor.WorkerInterceptorBase
	world *world
}

func (c *onTheWorldsClock) InterceptWorkflow(_ workflow.Context, next interceptor.WorkflowInboundInterceptor) interceptor.WorkflowInboundInterceptor {
	return &inbound{interceptor.WorkflowInboundInterceptorBase{Next: next}, c.world}
}

type inbound struct {
	interceptor.WorkflowInboundInterceptorBase
	world *world
}

func (in *inbound) Init(next interceptor.WorkflowOutboundInterceptor) error {
	return in.Next.Init(&outbound{interceptor.WorkflowOutboundInterceptorBase{Next: next}, in.world})
}

func (in *inbound) ExecuteWorkflow(ctx workflow.Context, input *interceptor.ExecuteWorkflowInput) (any, error) {
	if workflow.GetInfo(ctx).ParentWorkflowExecution == nil {
		workflow.ExecuteActivity(workflow.WithStartToCloseTimeout(ctx, forever), keepBusy)
	}
	return in.Next.ExecuteWorkflow(ctx, input)
}

type outbound struct {
	interceptor.WorkflowOutboundInterceptorBase
	world *world
}

func (*outbound) Now(workflow.Context) time.Time { return time.Now() }

// UpsertMemo keeps the memo, which the test environment does not show.
func (out *outbound) UpsertMemo(_ workflow.Context, memo map[string]any) error {
	out.world.set(func() { out.world.memo = memo[wire.MemoKey].(nodewire.NodeMemo) })
	return nil
}

// await runs a call inside the environment's loop, and waits for the answer that the call gives, at once or later.
func await[Result any](w *world, call func(env *testsuite.TestWorkflowEnvironment, answer func(json.RawMessage, error))) (result Result, err error) {
	running, answered := get(w, &w.running), make(chan error, 1)
	running.env.RegisterDelayedCallback(func() {
		call(running.env, func(data json.RawMessage, err error) {
			if err == nil && data != nil {
				err = json.Unmarshal(data, &result)
			}
			answered <- err
		})
	}, 0)
	select {
	case err = <-answered:
	case <-running.ended:
		err = errors.New("the workflow has ended")
	}
	return result, err
}

func query[Input, Result any](w *world, name wire.Query[Input, Result], input Input) (Result, error) {
	return await[Result](w, func(env *testsuite.TestWorkflowEnvironment, answer func(json.RawMessage, error)) {
		var data json.RawMessage
		value, err := env.QueryWorkflow(string(name), input)
		if err == nil {
			err = value.Get(&data)
		}
		answer(data, err)
	})
}

func update[Input, Result any](w *world, name wire.Update[Input, Result], input Input) (Result, error) {
	return await[Result](w, func(env *testsuite.TestWorkflowEnvironment, answer func(json.RawMessage, error)) {
		env.UpdateWorkflow(string(name), rand.Text(), &testsuite.TestUpdateCallback{
			OnAccept: func() {},
			OnReject: func(err error) { answer(nil, err) },
			OnComplete: func(result any, err error) {
				data, encodeErr := json.Marshal(result)
				answer(data, errors.Join(err, encodeErr))
			},
		}, input)
	})
}

// steer sends an update that must succeed, as an operator or the sweep would.
func steer[Input, Result any](r *rig, name wire.Update[Input, Result], input Input) {
	r.t.Helper()
	_, err := update(r.world, name, input)
	r.must(err)
}

func (r *rig) status() nodewire.NodeStatus {
	r.t.Helper()
	status, err := query(r.world, nodewire.QueryStatus, nil)
	r.must(err)
	return status
}
