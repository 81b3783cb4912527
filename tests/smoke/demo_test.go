package smoke

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/procfs"

	"github.com/headroom-scheduler/headroom/temporal-dev/stack/process"
	"github.com/headroom-scheduler/headroom/tests/prereq"
	"github.com/headroom-scheduler/headroom/tests/stack"
)

// TestDemo runs the demo until it has overcommitted the node, and ends it with Ctrl-C.
// Where no cgroup can be made, the node is the processes of the demo's own NodeManager.
func TestDemo(t *testing.T) {
	t.Parallel()
	prereq.YARN(t)
	dir := filepath.Join(t.TempDir(), "a demo")
	ports := stack.Must(process.FreePorts(4))(t)
	progressFile := filepath.Join(t.TempDir(), "progress")
	progress := stack.Must(os.Create(progressFile))(t)
	defer progress.Close()
	var stdout strings.Builder
	cmd := exec.CommandContext(t.Context(), stack.Binary(t, "temporal-dev"), "--demo", "--json", "--data", dir,
		"--port", fmt.Sprint(ports[0]), "--ui-port", fmt.Sprint(ports[1]), "--redis-port", fmt.Sprint(ports[2]))
	// The stack must not follow the shell to another Temporal.
	cmd.Env = append(os.Environ(), fmt.Sprintf("TEMPORAL_ADDRESS=127.0.0.1:%d", ports[3]))
	cmd.Stdout, cmd.Stderr = &stdout, progress
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	stack.Check(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })

	printed := func() string { return string(stack.Must(os.ReadFile(progressFile))(t)) }
	overcommitted := regexp.MustCompile(`YARN runs [89] containers`)
	for deadline := time.Now().Add(3 * stack.Timeout); !overcommitted.MatchString(printed()); time.Sleep(time.Second) {
		if time.Now().After(deadline) {
			t.Fatalf("the demo printed:\n%s", printed())
		}
	}
	ui := stack.Must(http.NewRequestWithContext(t.Context(), http.MethodGet, fmt.Sprintf("http://127.0.0.1:%d/api/v1/namespaces/default/workflows/node:default:demo", ports[1]), http.NoBody))(t)
	response, err := http.DefaultClient.Do(ui)
	stack.Check(t, err)
	if stack.Check(t, response.Body.Close()); response.StatusCode != http.StatusOK {
		t.Errorf("the UI answers %s for the node's workflow", response.Status)
	}
	for _, address := range stack.Must(process.Listeners(cmd.Process.Pid))(t) {
		if !address.Addr().IsLoopback() {
			t.Errorf("the stack listens on %v", address)
		}
	}

	stack.Check(t, cmd.Process.Signal(os.Interrupt))
	if err := cmd.Wait(); err != nil {
		t.Fatalf("%v\n%s", err, printed())
	}
	r := stack.Decode[struct {
		Baseline  float64 `json:"baseline_mb"`
		Allocated float64 `json:"peak_allocated_mb"`
		Final     float64 `json:"final_capacity_mb"`
		Kills     *int    `json:"kernel_oom_kills"`
		Evictions *int
		Node      string
	}](t, stdout.String())
	if r.Baseline == 0 || r.Allocated < 1.3*r.Baseline || r.Final != r.Baseline || !strings.Contains(printed(), "resize 2560 MiB") {
		t.Errorf("got %s after:\n%s", stdout.String(), printed())
	}
	// Without a cgroup, the kernel's kills are the whole machine's. Evictions counts each container that anything killed.
	kills := r.Kills
	if r.Node == "processes" {
		kills = r.Evictions
	}
	if kills == nil || *kills != 0 {
		t.Errorf("want no kills, but got %s after:\n%s", stdout.String(), printed())
	}
	for _, p := range stack.Must(procfs.AllProcs())(t) {
		if cwd, _ := p.Cwd(); strings.HasPrefix(cwd, dir) {
			command, _ := p.CmdLine()
			t.Errorf("still running: %v", command)
		}
	}
}

func TestWithoutJavaTheDemoSimulates(t *testing.T) {
	t.Parallel()
	ports := stack.Must(process.FreePorts(3))(t)
	o := stack.Run(t, []string{"PATH=", "JAVA_HOME="}, "", stack.Binary(t, "temporal-dev"), "--demo", "--json", "--for", "15s", "--data", t.TempDir(),
		"--port", fmt.Sprint(ports[0]), "--ui-port", fmt.Sprint(ports[1]), "--redis-port", fmt.Sprint(ports[2]))
	if o.Status != 0 || !strings.Contains(o.Stderr, "falls back to --simulate 10") {
		t.Fatalf("got %+v", o)
	}
	r := stack.Decode[struct {
		Simulated bool
		Nodes     int
		Baseline  float64 `json:"baseline_mb"`
		Peak      float64 `json:"peak_capacity_mb"`
		Final     float64 `json:"final_capacity_mb"`
	}](t, o.Stdout)
	if !r.Simulated || r.Nodes != 10 || r.Peak <= r.Baseline || r.Final > r.Baseline {
		t.Errorf("got %s", o.Stdout)
	}
}
