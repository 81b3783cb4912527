package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/headroom-scheduler/headroom/internal/audit"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/temporal-dev/stack/hadoop"
	"github.com/headroom-scheduler/headroom/tests/stack"
)

// TestStagesOfEviction takes one node through each stage for memory.
func TestStagesOfEviction(t *testing.T) {
	t.Parallel()
	s, traces := pressureFixture(t, tuning{memory: fixedSize, taints: "hold: 1h"}, "")
	batch := s.run(hadoop.Job{Containers: 5})
	young := s.run(hadoop.Job{Containers: 1})
	first, second, third, bystander := batch.each[0], batch.each[1], batch.each[2], batch.each[3]
	var preemption audit.Record

	s.Step(t, "the node is closed, and YARN preempts the newest that is no master", func(t *testing.T) {
		// There is room for its master, and not for its container.
		waiting := s.Submit(1, wire.Size{Memory: floor, VCores: 1})
		s.Eventually("the newest is a master", func() bool { return stack.Must(waiting.Status(t.Context()))(t).State == "RUNNING" })
		// This keeps the node closed afterwards, so that no later size disarms it by chance.
		s.hold(bystander, s.press(bystander, settled))
		s.press(young.each[0], short)
		preemption = s.awaitEviction(young.each[0].id, eventwire.StageContainers, eventwire.ByPreemption)
		s.awaitExit(young, young.each[0], hadoop.ExitPreempted)
		s.expectVictims(young.each[0].id)
		if writes := s.audited(audit.Agent, eventwire.ActionPreempt, eventwire.Done); len(writes) != 1 || writes[0].From.Memory != writes[0].Allocated-1 || s.open() {
			t.Errorf("the agent preempted with %+v; YARN has %+v", writes, s.InYARN())
		}
		if status := stack.Must(waiting.Status(t.Context()))(t); status.State != "RUNNING" || status.Running != 1 {
			t.Errorf("the job that waits is %+v", status)
		}
		stack.Check(t, waiting.Kill(t.Context()))
	})

	s.Step(t, "the eviction is in its decision's trace", func(t *testing.T) { traces.expectPreemption(t, s, preemption.TraceID) })

	s.Step(t, "the preemption is disarmed", func(*testing.T) {
		s.shrinkWithoutTimeout(floor - hadoop.MinAllocation.Memory)
		s.Eventually("it is noticed", s.noticed(capacitywire.ForeignResize))
		s.expectQuiet(batch.each...)
		s.Headroom("node", "resume", host)
	})

	s.Step(t, "the node reopens", func(*testing.T) {
		s.hold(bystander, idle)
		s.Eventually("the node is open", s.open)
	})

	vip := s.run(hadoop.Job{Containers: 1, Priority: 5})
	s.Step(t, "with protected work the newest, the victims that explain names are signalled", func(t *testing.T) {
		allow := s.forbidKills()
		s.hold(first, percent(10))
		s.hold(second, percent(11))
		s.hold(vip.each[0], s.press(vip.each[0], short))
		s.Eventually("the node is closed", s.closed)
		explained := stack.Run(t, s.Env(), s.Headroom("snapshot"), stack.Binary(t, "headroom"), "explain", "-", "--json").Stdout
		named := stack.Decode[struct{ Evict []string }](t, explained).Evict
		if !slices.Equal(slices.Sorted(slices.Values(named)), slices.Sorted(slices.Values([]string{first.id, second.id}))) ||
			!strings.Contains(explained, "priority 5 is protected") {
			t.Fatalf("explain said %s", explained)
		}
		allow()
		for _, victim := range []hog{first, second} {
			s.awaitEviction(victim.id, eventwire.StageContainers, eventwire.BySignal)
			s.awaitExit(batch, victim, exitTerminated)
		}
		s.expectVictims(young.each[0].id, named[0], named[1])
	})

	s.Step(t, "the budget refuses an application's third signal", func(t *testing.T) {
		s.press(third, short)
		if r := s.awaitRecord(audit.Worker, third.id, eventwire.Refused); !strings.Contains(r.Error, "signal_budget") {
			t.Errorf("got %+v", r.Event)
		}
		s.expectQuiet(third, bystander, vip.each[0])
		stack.Check(t, batch.Kill(t.Context()))
		s.Eventually("only protected work is left", func() bool { return len(s.snapshot().Containers) == 2 })
	})

	s.Step(t, "protected work goes only to ExtremeKill, which taints the node", func(t *testing.T) {
		before := s.evicted()
		s.hold(vip.each[0], s.press(vip.each[0], short))
		s.expectQuiet(vip.each[0])
		s.press(vip.each[0], extreme)
		if r := s.awaitEviction(vip.each[0].id, eventwire.StageExtremeKill, eventwire.BySignal); r.Victim.Protected == "" {
			t.Errorf("got %+v", r.Event)
		}
		s.awaitExit(vip, vip.each[0], exitKilled)
		s.expectVictims(append(before, vip.each[0].id)...)
		s.Eventually("the node is tainted", func() bool { return s.tainted(capacitywire.OOMTaint) })
	})

	s.Step(t, "the taint outlives agent and worker, and clears by itself", func(*testing.T) {
		s.Agent.Kill()
		s.Worker.Kill()
		s.Worker.Start()
		reports := s.status().Counters.Reports
		s.Agent.Start()
		s.Eventually("the agent has reported", func() bool { return s.status().Counters.Reports > reports })
		s.Throughout(quietPeriod, "the idle node is tainted and closed", func() bool { return s.closed() && s.tainted(capacitywire.OOMTaint) })
		s.retune(tuning{taints: "hold: 3s"})
		s.Eventually("the node is well and open", func() bool { return s.open() && !s.tainted(capacitywire.OOMTaint) })
		s.expectKernelKills(0)
	})

	s.Step(t, "an application's history needs neither Redis nor the node", func(t *testing.T) {
		s.Agent.Kill()
		s.Redis.Kill()
		s.YARN.NodeManager.Kill()
		s.awaitAppVictims(batch.ID, s.evicted()[1:3]...)
		s.awaitAppVictims(vip.ID, vip.each[0].id)
		told := s.Headroom("node", "history", "--app", young.each[0].id)
		for _, want := range []string{host + ": evict " + young.each[0].id, "YARN's preemption", "eviction threshold of 60%", preemption.TraceID} {
			if !strings.Contains(told, want) {
				t.Errorf("the history lacks %q:\n%s", want, told)
			}
		}
	})
	s.replayAll("stages")
}

// shrinkWithoutTimeout resizes as `yarn rmadmin` does by default, which leaves an earlier deadline in force.
func (s fixture) shrinkWithoutTimeout(memory wire.MiB) {
	s.TB.Helper()
	url := fmt.Sprintf("%s/ws/v1/cluster/nodes/%s/resource?user.name=%s", s.YARN.ResourceManager.URL(), s.YARN.NodeManager.ID(), hadoop.Admin)
	body := fmt.Sprintf(`{"resource":{"memory":%d,"vCores":%d},"overCommitTimeout":-1}`, int64(memory), s.baseline.VCores)
	post := stack.Must(http.NewRequestWithContext(s.TB.Context(), http.MethodPost, url, strings.NewReader(body)))(s.TB)
	post.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(post)
	stack.Check(s.TB, err)
	if stack.Check(s.TB, response.Body.Close()); response.StatusCode != http.StatusOK {
		s.TB.Fatalf("the ResourceManager answered %s", response.Status)
	}
}
