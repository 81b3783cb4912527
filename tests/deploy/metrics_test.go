package deploy

import (
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/headroom-scheduler/headroom/tests/prereq"
	"github.com/headroom-scheduler/headroom/tests/stack"
)

func TestQueriesNameOnlyWhatExists(t *testing.T) {
	prereq.Programs(t, "promtool")
	queries := dashboardQueries(t)
	var needs []string
	for _, q := range queries {
		// Right names can still be matched wrongly, which leaves a panel empty.
		needs = append(needs, strings.ReplaceAll(q.expr, "$cluster", "default"))
	}
	for _, r := range rules(t) {
		annotations := strings.Join(slices.Collect(maps.Values(r.Annotations)), " ")
		queries = append(queries, query{expr: r.Expr, shown: captures(`\$labels\.(\w+)`, annotations)})
	}
	for _, expr := range captures("The query\\s+`([^`]+)`", read(t, runbookFile)) {
		queries = append(queries, query{expr: expr})
	}
	for _, q := range queries {
		needs = append(needs, q.needs()...)
	}

	series := exported(t)
	if passed, output := exist(t, series, needs); !passed {
		t.Fatalf("no agent, worker or recording rule has what is absent here:\n%s", output)
	}

	for name, wrong := range map[string]query{
		"a metric":                    {expr: `headroom_node_memory`},
		"a label":                     {expr: `headroom_node_taint{taint="OOMTaint"}`},
		"one value of several":        {expr: `headroom_decisions_total{action=~"evict|evicted"}`},
		"another metric's value":      {expr: `headroom_node_state{state!="suspect"}`},
		"a label to group by":         {expr: `sum by (host) (headroom_node_containers)`},
		"a label that a rule dropped": {expr: `cluster:headroom_fleet_nodes:newest`, shown: []string{"instance"}},
	} {
		t.Run("it misses "+name, func(t *testing.T) {
			if passed, output := exist(t, series, wrong.needs()); passed || !strings.Contains(output, "absent(") {
				t.Errorf("%+v was not found wanting:\n%s", wrong, output)
			}
		})
	}
}

// exist has promtool run the rules on the series, and check that each expression has a result.
func exist(t *testing.T, series, exprs []string) (passed bool, output string) {
	t.Helper()
	var inputs, checks []object
	for _, s := range series {
		inputs = append(inputs, object{"series": s, "values": "1+1x2"}) // rising, so that every counter is recorded
	}
	for _, expr := range slices.Compact(slices.Sorted(slices.Values(exprs))) {
		checks = append(checks, object{"expr": "absent(" + expr + ")", "eval_time": "2m"})
	}
	passed, output = promtool(t, "test", "rules", writeYAML(t, object{
		"rule_files": []string{stack.Must(filepath.Abs(rulesFile))(t)},
		"tests":      []object{{"interval": "1m", "input_series": inputs, "promql_expr_test": checks}},
	}))
	return passed, regexp.MustCompile(`(?m)^\s*(exp|got):.*\n`).ReplaceAllString(output, "")
}
