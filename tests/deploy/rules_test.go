package deploy

import (
	"slices"
	"testing"
)

// rule is an alert, or a recording rule.
type rule struct {
	Alert, Expr         string
	Labels, Annotations map[string]string
}

func rules(t *testing.T) (all []rule) {
	t.Helper()
	for _, group := range readYAML[struct{ Groups []struct{ Rules []rule } }](t, rulesFile).Groups {
		all = append(all, group.Rules...)
	}
	if len(all) == 0 {
		t.Fatalf("%s has no rules", rulesFile)
	}
	return all
}

func alerts(t *testing.T) []rule {
	t.Helper()
	return slices.DeleteFunc(rules(t), func(r rule) bool { return r.Alert == "" })
}

func TestRulesPassPromtool(t *testing.T) {
	for _, args := range [][]string{{"check", "rules", "--lint-fatal", rulesFile}, {"test", "rules", ruleTestsFile}} {
		if passed, output := promtool(t, args...); !passed {
			t.Errorf("promtool %v:\n%s", args, output)
		}
	}
}

func TestEachAlertIsSeenToFireAndToStayQuiet(t *testing.T) {
	type expectation struct {
		Alert  string   `yaml:"alertname"`
		Firing []object `yaml:"exp_alerts"`
	}
	type scenario struct {
		Expectations []expectation `yaml:"alert_rule_test"`
	}
	fires, quiet := map[string]bool{}, map[string]bool{}
	for _, s := range readYAML[struct{ Tests []scenario }](t, ruleTestsFile).Tests {
		for _, e := range s.Expectations {
			if len(e.Firing) > 0 {
				fires[e.Alert] = true
			} else {
				quiet[e.Alert] = true
			}
		}
	}
	for _, a := range alerts(t) {
		if !fires[a.Alert] || !quiet[a.Alert] {
			t.Errorf("%s: seen to fire: %t; seen to stay quiet: %t", a.Alert, fires[a.Alert], quiet[a.Alert])
		}
		delete(quiet, a.Alert)
	}
	// To promtool, an alert that does not exist is as quiet as any.
	for name := range quiet {
		t.Errorf("%s is tested, and is no alert", name)
	}
}
