package eviction_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/headroom-scheduler/headroom/internal/policy"
	"github.com/headroom-scheduler/headroom/internal/policy/eviction"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/evictionwire"
	"github.com/headroom-scheduler/headroom/tests/rig/policytest"
)

// crowded gives a random node containers of every kind, which use most of it.
func crowded(w policytest.RandomNode) *policytest.EvictionCase {
	s := &policytest.EvictionCase{Snapshot: w.Snapshot, Rules: policytest.EvictionRules()}
	s.Paused, s.YARNLimit, s.Containers = false, 0, nil
	count, used := 1+w.IntN(20), w.Scaled(s.Physical, 0.7, 1).Memory
	for i := range count {
		s.Containers = append(s.Containers, policy.Container{
			ID: fmt.Sprint(i), App: fmt.Sprint(w.IntN(4)), Priority: w.IntN(11), Master: w.Sometimes(), Unranked: w.IntN(10) == 0,
			Request: policytest.Size(2+s.Physical.Memory/wire.MiB(count), 1), AgeSeconds: new(float64(w.IntN(300))),
			Usage: wire.Using(wire.MiB(w.Between(0.5, 1.5)*float64(used))/wire.MiB(count), 1),
		})
	}
	s.Outside(w.Scaled(s.Physical, 0, 0.1).Memory)
	if w.IntN(2) == 0 {
		s.GrantAll()
	}
	return s
}

func summary(plan evictionwire.Plan) string {
	words := []string{string(plan.Stage), string(plan.Method)}
	for _, v := range plan.Victims {
		words = append(words, v.ID())
	}
	return strings.Join(strings.Fields(strings.Join(words, " ")), " ")
}

type stageCase struct {
	name         string
	change       func(*policytest.EvictionCase)
	want, saying string
}

func runStages(t *testing.T, decide func(*policytest.EvictionCase) evictionwire.Plan, cases []stageCase) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			s := policytest.NewEvictionCase()
			c.change(s)
			plan := decide(s)
			if got := summary(plan); got != c.want || !strings.Contains(fmt.Sprint(plan), c.saying) {
				t.Errorf("got %q, want %q saying %q: %+v", got, c.want, c.saying, plan)
			}
		})
	}
}

func next(s *policytest.EvictionCase) evictionwire.Plan {
	return eviction.NextStage(s.Snapshot, s.Rules, s.Progress)
}
