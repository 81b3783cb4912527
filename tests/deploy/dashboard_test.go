package deploy

import (
	"fmt"
	"regexp"
	"testing"

	"github.com/headroom-scheduler/headroom/tests/stack"
)

type dashboard struct {
	Panels     []panel
	Templating struct{ List []variable }
}

type panel struct {
	Type, Title string
	Datasource  datasource
	Targets     []struct {
		Expr, LegendFormat string
		Datasource         datasource
	}
	// Panels are those of a collapsed row.
	Panels []panel
}

type variable struct {
	Name, Type, Query string
	Datasource        datasource
}

type datasource struct{ UID string }

var (
	chosen      = datasource{"${datasource}"}
	labelValues = regexp.MustCompile(`^label_values\((.+), *(\w+)\)$`)
)

// dashboardQueries returns those of the panels and the variables, which must all go to the data source that the user chose.
func dashboardQueries(t *testing.T) (queries []query) {
	t.Helper()
	d := stack.Decode[dashboard](t, read(t, dashboardFile))
	declared := false
	for _, v := range d.Templating.List {
		switch m := labelValues.FindStringSubmatch(v.Query); {
		case v.Type == "datasource":
			declared = v.Name == "datasource" && v.Query == "prometheus"
		case m == nil || v.Datasource != chosen:
			t.Errorf("the variable %s is not a label_values of %s", v.Name, chosen.UID)
		default:
			queries = append(queries, query{expr: m[1], shown: m[2:]})
		}
	}
	if !declared || len(d.Panels) == 0 {
		t.Fatal("the dashboard lacks its datasource variable, or its panels")
	}
	return append(queries, panelQueries(t, d.Panels)...)
}

func panelQueries(t *testing.T, panels []panel) (queries []query) {
	t.Helper()
	for _, p := range panels {
		if p.Type != "row" && (len(p.Targets) == 0 || p.Datasource != chosen) {
			t.Errorf("the panel %q does not query %s", p.Title, chosen.UID)
		}
		for _, target := range p.Targets {
			if target.Datasource != (datasource{}) && target.Datasource != chosen {
				t.Errorf("the panel %q also queries %s", p.Title, target.Datasource.UID)
			}
			queries = append(queries, query{expr: target.Expr, shown: captures(`\{\{ *(\w+) *\}\}`, target.LegendFormat)})
		}
		queries = append(queries, panelQueries(t, p.Panels)...)
	}
	return queries
}

func TestDashboardQueriesParse(t *testing.T) {
	var recorded []object
	for i, q := range dashboardQueries(t) {
		recorded = append(recorded, object{"record": fmt.Sprint("query", i), "expr": q.expr})
	}
	file := writeYAML(t, object{"groups": []object{{"name": "dashboard", "rules": recorded}}})
	if passed, output := promtool(t, "check", "rules", file); !passed {
		t.Errorf("%s\n%s", output, read(t, file))
	}
}
