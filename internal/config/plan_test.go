package config_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/headroom-scheduler/headroom/internal/config"
	"github.com/headroom-scheduler/headroom/internal/wire/rolloutwire"
)

func steps(t *testing.T, text string) string {
	t.Helper()
	plan, err := config.ParsePlan("plan.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	var lines []string
	for i, s := range plan.Steps {
		lines = append(lines, fmt.Sprint(s, " ", s.Bake.Std().Hours(), "h ", s.Evidence, map[bool]string{true: " approval"}[plan.NeedsApproval(i)]))
	}
	return strings.Join(lines, "; ")
}

func TestPlans(t *testing.T) {
	for text, want := range map[string]string{
		config.PlanTemplate: "100% of adhoc 12h 1000; 20% of tier3 24h 1000; 50% of tier3 24h 1000; 100% of tier3 24h 1000; 20% of tier2 24h 1000; " +
			"50% of tier2 24h 1000; 100% of tier2 24h 1000; 20% of tier1 24h 1000 approval; 50% of tier1 24h 1000; 100% of tier1 24h 1000",
		"tiers: [{tier: 2, steps: [0%, 5%, 9%], approval: true}, {tier: 1, steps: [0%, 5%]}]": "0% of tier2 24h 1000; 5% of tier2 24h 1000 approval; 9% of tier2 24h 1000; 0% of tier1 24h 1000; 5% of tier1 24h 1000 approval",
		"bake: 2h\nmin_jobs: 5": "100% of adhoc 2h 5; 20% of tier3 2h 5",
		"\ufefftiers:\r\n- {tier: Ad Hoc, steps: [5 %, 100%], approval: yes}\r\n- {tier: Tier 2, min_jobs: 7}\r\n":    "5% of adhoc 24h 1000 approval; 100% of adhoc 24h 1000; 20% of tier2 24h 7; 50%",
		"canaries: [{hosts: dn-1, bake: 1h}, {classes: [a, b], percent: 10%}, {percent: 5%}]\npolicy: {mode: active}": "hosts dn-1 1h 1000; 10% of a, b 24h 1000; 5% of each class 24h 1000",
	} {
		if got := steps(t, text); !strings.Contains(got, want) {
			t.Errorf("%q gives %s", text, got)
		}
	}
	if plan, err := config.ParsePlan("", []byte("tolerance: {cost: off, failures: 10%}")); err != nil || plan.Tolerance[rolloutwire.JobCost] >= 0 || plan.Tolerance[rolloutwire.Failures] != 0.1 {
		t.Errorf("got %+v, %v", plan.Tolerance, err)
	}
}

func TestABadPlanIsRefusedWithItsLine(t *testing.T) {
	const active = "policy: {mode: active}\n"
	for text, want := range map[string]string{
		"":                               "it is empty",
		"tiers: []":                      "give 1 to 64",
		"tiers:\n- tier: tier4":          `:2: tiers[0].tier: "tier4" is not a tier`,
		"tiers:\n- steps: [10%]":         `:2: tiers[0]: "" is not a tier`,
		"tiers: [{tier: 3, steps: [1]}]": "write a whole percentage",
		"tiers:\n- tier: adhoc\n- {tier: 3, steps: [50%, 10%]}":                        ":3: tiers[1]: 10% comes after 50%",
		"tiers: [{tier: 3, steps: 10%}, {tier: 2, steps: 10%}, {tier: 3, steps: 50%}]": "keep a tier's steps together",
		"bake: 720h":                                    "out of range",
		"rules: [{tier: 1}]":                            "a queue, a user or a job",
		"force_out: ['[']":                              "is not a pattern",
		"tolerance: {failure: 5%}":                      "did you mean failures?",
		"canaries: [{percent: 5%}]":                     "write shadow or active",
		active:                                          "fleet apply",
		active + "canaries: [{percent: 100%}]":          ":2: canaries[0]: 100% leaves no node",
		active + "canaries: [{classes: a}]":             "use 1% to 100%",
		active + "canaries: [{percent: 5%}]\ntiers: []": "tiers: unknown key",
		"canaries: [{percent: 5%}]\npolicy: {mode: active, memory: {max_ratio: 50}}": ":2: policy.memory.max_ratio",
	} {
		if _, err := config.ParsePlan("plan.yaml", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v", text, err)
		}
	}
}
