package backtest

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/headroom-scheduler/headroom/internal/cli"
)

// steady uses a quarter of what it asks for.
const steady = "container,job,time_s,request_mb,request_vcores,used_mb,used_vcores\nc,j,0,4096,1,1024,1\nc,j,600,4096,1,1024,1\n"

func run(cmd *cobra.Command, stdin string, args ...string) (status int, printed string) {
	var out strings.Builder
	cmd.SetArgs(args)
	cmd.SetIn(strings.NewReader(stdin))
	cmd.SetOut(&out)
	cmd.SetErr(&out)
	return cli.Execute(cmd), out.String()
}

func briefly(t *testing.T, stdin string, args ...string) (status int, printed string) {
	return run(Command(), stdin, append([]string{"--nodes=1", "--hours=1", "--config", write(t, "none.yaml", "")}, args...)...)
}

func write(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func reported(t *testing.T, stdin string, args ...string) (r report) {
	t.Helper()
	status, printed := briefly(t, stdin, append(args, "-", "--json")...)
	if err := json.Unmarshal([]byte(printed), &r); err != nil || status != cli.ExitDone {
		t.Fatalf("status %d, %v: %s", status, err, printed)
	}
	return r
}

func TestJSONHasOnePolicyAtItsTop(t *testing.T) {
	_, printed := briefly(t, steady, "-", "--json", "--policy", "static", "--node-memory", "64GiB")
	for _, field := range []string{`"work_mb_seconds": 58982400`, `"memory_utilization": 0.25`, `"eviction_rate": 0`, `"resizes_per_node_hour": 0`, `"simulated": true`} {
		if !strings.Contains(printed, "\n  "+field+",") {
			t.Errorf("no %s in %s", field, printed)
		}
	}
	if r := reported(t, steady); r.Policy != "forecast" || len(r.Policies) != 4 || r.WorkVsOracle <= 0 || r.Trace.Synthetic {
		t.Errorf("%+v", r)
	}
}

func TestARowOfTotalsIsLeftOut(t *testing.T) {
	if r := reported(t, steady+"Total,,600,999999,2,2048,2\n"); r.Trace.LeftOut != 1 || r.Work != reported(t, steady).Work {
		t.Errorf("%+v", r)
	}
}

func TestFlagsOverrideTheConfigAndItsClasses(t *testing.T) {
	config := write(t, "c.yaml", "node: {physical: {memory: 64GiB}}\npolicy: {classes: [{name: big, at_least: {memory: 100GiB}, memory: {max_ratio: 2}}]}")
	for args, want := range map[string]float64{"": 1.5, "--node-memory 128g": 2, "--node-memory 128g --max-ratio 3x": 3} {
		if r := reported(t, steady, strings.Fields(args+" --policy Oracle --config "+config)...); r.AllocatedRatio != want {
			t.Errorf("%q allocates %v", args, r.AllocatedRatio)
		}
	}
}

func TestAGeneratedTraceIsLabelled(t *testing.T) {
	_, trace := run(TraceCommand(), "", "generate", "--containers", "40")
	if status, printed := briefly(t, trace, "-", "--node-vcores", "48"); status != cli.ExitDone ||
		!strings.HasPrefix(printed, "Synthetic trace: 40 containers") || !strings.Contains(printed, "Simulated") || !strings.Contains(printed, "CPU used") {
		t.Errorf("status %d: %s", status, printed)
	}
}

func TestThePageStandsAloneAndKeepsNamesAsText(t *testing.T) {
	path := write(t, "report.html", "")
	if status, printed := briefly(t, "", write(t, "<script>.csv", steady), "--report", path); status != cli.ExitDone {
		t.Fatal(printed)
	}
	data, err := os.ReadFile(path)
	page := string(data)
	if err != nil || strings.Count(page, `<path class="line `) != 4+4*4 || !strings.Contains(page, "&lt;script&gt;.csv") || !strings.Contains(page, "<td>25.0%</td>") {
		t.Errorf("%v: %s", err, page)
	}
	for _, unwanted := range []string{"<script", "src=", "href=", "NaN", "ZgotmplZ"} {
		if strings.Contains(page, unwanted) {
			t.Errorf("it has %s", unwanted)
		}
	}
}

func TestBadInputIsNamed(t *testing.T) {
	for args, cause := range map[string]string{
		"absent.csv":               "absent.csv",
		"- --policy best":          `"best" is not known`,
		"- --node-memory 256":      "has no unit",
		"- --node-memory 1g":       "more than a node has",
		"- --node-vcores 0":        "--node-vcores",
		"- --max-ratio 0":          "--max-ratio",
		"- --max-ratio 1,5":        "--max-ratio",
		"- --nodes 0":              "--nodes",
		"- --hours NaN":            "--hours",
		"- --report trace.csv":     "ends in .html",
		"- --report absent/r.html": "absent",
	} {
		if status, printed := briefly(t, steady, strings.Fields(args)...); status != cli.ExitBadInput || !strings.Contains(printed, cause) {
			t.Errorf("%s: status %d, %s", args, status, printed)
		}
	}
}
