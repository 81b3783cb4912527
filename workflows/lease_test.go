package workflows_test

import (
	"errors"
	"testing"
	"time"

	"go.temporal.io/sdk/interceptor"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
	"github.com/headroom-scheduler/headroom/internal/wire/nodewire"
)

var (
	shrunk   = wire.Size{Memory: 8192, VCores: 10}
	errUnfit = errors.New("the guard is stuck")
)

// leasedAt is a node that Headroom has resized.
func leasedAt(size wire.Size, taints ...capacitywire.Taint) nodewire.NodeState {
	last := &capacitywire.Explanation{Inputs: capacitywire.Reading{Conditions: capacitywire.Conditions{Baseline: baseline}}}
	return nodewire.NodeState{NodeStatus: nodewire.NodeStatus{Intended: size, Leased: true, Taints: taints, Last: last}}
}

// memoReader keeps the last memo that the workflow wrote. The sweep knows a node only by its memo.
type memoReader struct {
	interceptor.WorkerInterceptorBase
	last nodewire.NodeMemo
}

type memoInbound struct {
	interceptor.WorkflowInboundInterceptorBase
	last *nodewire.NodeMemo
}

type memoOutbound struct {
	interceptor.WorkflowOutboundInterceptorBase
	last *nodewire.NodeMemo
}

func (m *memoReader) InterceptWorkflow(_ workflow.Context, next interceptor.WorkflowInboundInterceptor) interceptor.WorkflowInboundInterceptor {
	return &memoInbound{interceptor.WorkflowInboundInterceptorBase{Next: next}, &m.last}
}

func (m *memoInbound) Init(next interceptor.WorkflowOutboundInterceptor) error {
	return m.Next.Init(&memoOutbound{interceptor.WorkflowOutboundInterceptorBase{Next: next}, m.last})
}

func (m *memoOutbound) UpsertMemo(ctx workflow.Context, memo map[string]any) error {
	*m.last = memo[wire.MemoKey].(nodewire.NodeMemo)
	return m.Next.UpsertMemo(ctx, memo)
}

func TestADeadAgentsNodeFollowsItsAllocationDown(t *testing.T) {
	s, memo := newScript(t), &memoReader{}
	s.env.SetWorkerOptions(worker.Options{Interceptors: []interceptor.WorkerInterceptor{memo}})
	s.pingErr = unanswered
	expect := func(memory wire.MiB, following bool) {
		s.then(func() {
			got := s.status()
			if got.Intended.Memory != memory || got.Following != following || got.Leased != following || memo.last.Following != following || memo.last.Leased != following {
				t.Errorf("want %d MiB and following %v; the status is %+v, and the memo %+v", memory, following, got, memo.last)
			}
		})
	}

	s.then(func() {
		s.allocated.Memory = 110_000
		send(s.env, nodewire.UpdateProbe, probe)
	})
	expect(110_000, true)
	var tooSoon, afterwards *error
	s.then(func() {
		s.allocated.Memory = 95_000
		send(s.env, nodewire.UpdateEndLease, wire.Note{})
		s.env.RegisterDelayedCallback(func() { tooSoon = send(s.env, nodewire.UpdateEndLease, wire.Note{}) }, 5*time.Second)
	})
	expect(95_000, true)
	s.then(func() {
		s.allocated.Memory = 60_000
		send(s.env, nodewire.UpdateEndLease, wire.Note{})
	})
	expect(baseline.Memory, false)
	s.then(func() { afterwards = send(s.env, nodewire.UpdateEndLease, wire.Note{}) })

	if state := s.run(leasedAt(grown)); len(s.restores) != 3 || state.Pause != nil {
		t.Errorf("after %+v the state is %+v", s.restores, state.NodeStatus)
	}
	s.expectError(tooSoon, "nothing to take back")
	s.expectError(afterwards, "nothing to take back")
}

func TestAnAgentThatReturnsTakesOverFromTheSweep(t *testing.T) {
	s := newScript(t)
	following := leasedAt(grown)
	following.Following = true
	s.then(func() { send(s.env, nodewire.UpdateReport, s.report()) })
	if state := s.run(following); state.Following || state.Counters.Reports != 1 {
		t.Errorf("the state is %+v", state.NodeStatus)
	}
}

func TestANodeIsNotRetiredWhileItFollowsItsAllocationDown(t *testing.T) {
	s := newScript(t)
	s.pingErr, s.allocated = unanswered, grown
	var err *error
	s.then(func() { err = send(s.env, nodewire.UpdateRetire, nodewire.RetireRequest{Gone: true}) })
	if s.retires(leasedAt(grown).NodeStatus) {
		t.Error("the workflow has ended")
	}
	s.expectError(err, "may still have extra capacity")
}

func TestAShrunkNodeStaysLeasedUnlessAHoldKeepsItSmall(t *testing.T) {
	for name, c := range map[string]struct {
		ping   error
		pause  *wire.Pause
		taints []capacitywire.Taint
		size   wire.Size
		leased bool
	}{
		"a dead agent's node is raised": {ping: unanswered, size: baseline},
		"an unfit agent's node is left small, and stays leased in case the agent dies": {ping: errUnfit, size: shrunk, leased: true},
		"a paused node is left small for good":                                         {ping: unanswered, pause: &wire.Pause{}, size: shrunk},
		"so is a drained one":                                                          {ping: unanswered, taints: []capacitywire.Taint{{Key: capacitywire.NeedToStopTaint, Manual: true}}, size: shrunk},
		"another taint does not outlast the agent":                                     {ping: unanswered, taints: []capacitywire.Taint{{Key: capacitywire.HighDiskTaint, Manual: true}}, size: baseline},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScript(t)
			s.pingErr, s.shrunkTo = c.ping, shrunk
			s.then(func() { send(s.env, nodewire.UpdateProbe, probe) })
			start := leasedAt(shrunk, c.taints...)
			start.Pause = c.pause
			if state := s.run(start); len(s.restores) != 1 || state.Intended != c.size || state.Leased != c.leased || state.Following {
				t.Errorf("after %+v the state is %+v", s.restores, state.NodeStatus)
			}
		})
	}
}

func TestAStopDoesNotReopenANodeThatAnOperatorHasClosed(t *testing.T) {
	for name, c := range map[string]struct {
		automatic   bool
		ping        error
		size        wire.Size
		unconfirmed wire.Size
		want        wire.Size
	}{
		"it is left to its living agent":     {size: shrunk, want: shrunk},
		"but not to a dead one":              {size: shrunk, ping: unanswered, want: baseline},
		"an automatic taint does not count":  {size: shrunk, automatic: true, want: baseline},
		"extra capacity is taken back":       {size: grown, want: baseline},
		"so is extra capacity that may land": {size: shrunk, unconfirmed: grown, want: baseline},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScript(t)
			s.pingErr = c.ping
			var err *error
			s.then(func() { err = send(s.env, nodewire.UpdateEndLease, wire.Note{}) })
			start := leasedAt(c.size, capacitywire.Taint{Key: capacitywire.HighDiskTaint, Manual: !c.automatic})
			start.Unconfirmed = c.unconfirmed
			if state := s.run(start); *err != nil || state.Intended != c.want || state.Leased || (len(s.restores) == 1) != (c.want == baseline) {
				t.Errorf("after %+v and %v the state is %+v", s.restores, *err, state.NodeStatus)
			}
		})
	}
}

func TestEndingALeaseLowersOnlyALeasedNodeAndPausesNone(t *testing.T) {
	s := newScript(t)
	var early, late *error
	s.then(func() { early = send(s.env, nodewire.UpdateEndLease, wire.Note{}) })
	s.then(func() { send(s.env, nodewire.UpdateReport, s.report()) })
	s.then(func() { send(s.env, nodewire.UpdateEndLease, wire.Note{}) })
	s.then(func() { late = send(s.env, nodewire.UpdateEndLease, wire.Note{}) })
	state := s.run(nodewire.NodeState{})
	s.expectError(early, "nothing to take back")
	s.expectError(late, "nothing to take back")
	if len(s.restores) != 1 || s.restores[0].Reopen || state.Leased || state.Pause != nil || state.Intended != baseline {
		t.Errorf("after %+v the state is %+v", s.restores, state)
	}
}
