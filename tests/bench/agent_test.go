package bench

import (
	"flag"
	"fmt"
	"math"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"testing"
	"text/tabwriter"
	"time"

	"github.com/prometheus/procfs"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/temporal-dev/stack/hadoop"
	"github.com/headroom-scheduler/headroom/tests/prereq"
	"github.com/headroom-scheduler/headroom/tests/stack"
)

var (
	window = flag.Duration("window", 3*time.Minute, "how long to measure the agent with its node full")
	churn  = flag.Int("churn", 10_000, "how many containers then come and go")
)

const (
	containers = 200
	churnJobs  = 5
	nodeMemory = 6 * wire.GiB // about twice what they and the NodeManager use
)

type memoryPoint struct {
	Containers int     `json:"containers"`
	RSS        float64 `json:"rss_mb"`
	HeapGoal   float64 `json:"heap_goal_mb"`
}

type agentResult struct {
	Containers int     `json:"containers"`
	Processes  int     `json:"processes"`
	Seconds    float64 `json:"seconds"`
	Cores      int     `json:"machine_cores"`
	CPU        float64 `json:"cpu_cores"`
	RSS        float64 `json:"rss_mb"`
	PSCPU      float64 `json:"ps_every_5s_cpu_cores"`

	NearCriticalCPU   float64 `json:"near_critical_cpu_cores"`
	NearCriticalShare float64 `json:"near_critical_memory_share"`

	Churned   int           `json:"churned_containers"`
	ChurnCPU  float64       `json:"churn_cpu_cores"`
	Memory    []memoryPoint `json:"memory"`
	RSSGrowth float64       `json:"rss_growth_mb"`
	PeakRSS   float64       `json:"peak_rss_mb"`
}

// BenchmarkAgent measures the real agent, active and on its default pace, beside a real
// NodeManager with 200 containers. They have no cgroups of their own, so it must walk
// their processes. Its node is one cgroup, as in a pod.
func BenchmarkAgent(b *testing.B) {
	prereq.Programs(b, "ps")
	size := wire.Size{Memory: containers*hadoop.MinAllocation.Memory + hadoop.MasterRequest.Memory, VCores: 2 * containers}
	s := stack.Start(b, stack.Options{
		YARN: hadoop.Options{NodeSize: size, Properties: map[string]string{
			// These only let YARN start containers faster on a small machine.
			"yarn.scheduler.capacity.per-node-heartbeat.maximum-offswitch-assignments": "20",
			"yarn.nodemanager.container-monitor.enabled":                               "false",
		}},
		Physical: wire.Size{Memory: nodeMemory, VCores: runtime.NumCPU()}, AccountCPU: true,
		// Held at its size, and evicting neither near the critical level nor for the
		// machine's disk, the node runs the same number of containers throughout.
		Config: fmt.Sprintf(`policy: {mode: active, eviction: {threshold: 95%%, extreme_threshold: 95%%}, disk: {threshold: off}}
bounds: {floor: {memory: %[1]dMiB, vcores: %[2]d}, cap: {memory: %[1]dMiB}}
`, int64(size.Memory), size.VCores),
	})
	s.Worker.Start()
	s.Agent.Start()

	var r agentResult
	control := filepath.Join(s.Dir, "control")
	// Each looks for that file ten times a second, so none can be passed over as asleep.
	job := s.Submit(containers, hadoop.MinAllocation, "-memory", "8", "-control", control)
	r.measureFull(b, s)
	r.measureNearCritical(b, s, control+"."+stack.Must(job.Launches())(b)[0].Container)
	stack.Check(b, job.Kill(b.Context()))
	r.measureChurn(b, s)
	r.print()
	save(b, "agent", r)
}

func (r *agentResult) measureFull(b *testing.B, s *stack.Stack) {
	want := regexp.MustCompile(fmt.Sprintf(`(?m)^headroom_node_containers %d$`, containers+1))
	fmt.Println("starting", containers, "containers")
	s.Eventually("the agent measures every container", func() bool {
		_, metrics := s.Agent.Get("/metrics")
		return want.MatchString(metrics) && metric(metrics, `headroom_node_memory_bytes{kind="used_by_yarn"}`) > containers*8<<20 && s.Agent.Ready()
	})
	fmt.Println("measuring for", *window)

	agent := s.Agent.PID()
	start, agentCPU := time.Now(), cpuSeconds(b, agent)
	var psCPU time.Duration
	for tick := 1; time.Since(start) < *window; tick++ {
		time.Sleep(time.Until(start.Add(time.Duration(tick) * 5 * time.Second)))
		// The simplest way to the same numbers.
		ps := exec.CommandContext(b.Context(), "ps", "-e", "-o", "pid,ppid,sid,rss,cputimes")
		stack.Check(b, ps.Run())
		psCPU += ps.ProcessState.UserTime() + ps.ProcessState.SystemTime()
		if tick%3 == 0 {
			s.Agent.Get("/metrics")
			if code, body := s.Agent.Get("/readyz"); code != http.StatusOK {
				b.Fatalf("the agent is not doing its work:\n%s", body)
			}
		}
	}
	r.Seconds = round(time.Since(start).Seconds(), 1)
	r.Containers, r.Cores, r.Processes = s.InYARN().Containers-1, runtime.NumCPU(), len(stack.Must(procfs.AllProcs())(b))
	r.CPU, r.RSS = round((cpuSeconds(b, agent)-agentCPU)/r.Seconds, 4), mib(status(b, agent).VmHWM)
	r.PSCPU = round(psCPU.Seconds()/r.Seconds, 4)
}

func (r *agentResult) measureChurn(b *testing.B, s *stack.Stack) {
	agent := s.Agent.PID()
	note := func() {
		_, metrics := s.Agent.Get("/metrics")
		point := memoryPoint{r.Churned, mib(status(b, agent).VmRSS), mib(uint64(metric(metrics, "go_memstats_next_gc_bytes")))}
		r.Memory = append(r.Memory, point)
		fmt.Printf("%d containers have come and gone: %.1f MiB\n", point.Containers, point.RSS)
	}
	note()
	start, cpu := time.Now(), cpuSeconds(b, agent)
	for range churnJobs {
		// They outlive the sampling interval, so the agent sees each of them.
		job := s.Submit(*churn/churnJobs, hadoop.MinAllocation, "-memory", "1", "-lifetime", "6s")
		stack.Must(job.Wait(b.Context()))(b)
		r.Churned += stack.Must(job.Finished())(b)
		note()
	}
	r.ChurnCPU = round((cpuSeconds(b, agent)-cpu)/time.Since(start).Seconds(), 4)
	r.RSSGrowth, r.PeakRSS = round(r.Memory[churnJobs].RSS-r.Memory[0].RSS, 1), mib(status(b, agent).VmHWM)
}

func (r *agentResult) print() {
	w := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "\n%d containers, %d processes, %.0f s\tcpu_cores\trss_mb (peak)\n", r.Containers, r.Processes, r.Seconds)
	fmt.Fprintf(w, "headroom agent\t%.4f\t%.1f\n", r.CPU, r.RSS)
	fmt.Fprintf(w, "headroom agent, with memory at %.1f%%\t%.4f\t-\n", 100*r.NearCriticalShare, r.NearCriticalCPU)
	fmt.Fprintf(w, "ps, every 5 s\t%.4f\t-\n", r.PSCPU)
	fmt.Fprintf(w, "headroom agent, while %d come and go\t%.4f\t%.1f\n\ncontainers gone\trss_mb\theap_goal_mb\n", r.Churned, r.ChurnCPU, r.PeakRSS)
	for _, p := range r.Memory {
		fmt.Fprintf(w, "%d\t%.1f\t%.1f\n", p.Containers, p.RSS, p.HeapGoal)
	}
	_ = w.Flush() // the file has it too
}

func cpuSeconds(b *testing.B, pid int) float64 {
	b.Helper()
	return stack.Must(stack.Must(procfs.NewProc(pid))(b).Stat())(b).CPUTime()
}

func status(b *testing.B, pid int) procfs.ProcStatus {
	b.Helper()
	return stack.Must(stack.Must(procfs.NewProc(pid))(b).NewStatus())(b)
}

// metric returns a series' value, or 0.
func metric(text, series string) float64 {
	match := regexp.MustCompile(`(?m)^` + regexp.QuoteMeta(series) + ` (.+)$`).FindStringSubmatch(text)
	if match == nil {
		return 0
	}
	value, _ := strconv.ParseFloat(match[1], 64)
	return value
}

func mib(bytes uint64) float64 { return round(float64(bytes)/(1<<20), 1) }

func round(x float64, digits int) float64 {
	return math.Round(x*math.Pow10(digits)) / math.Pow10(digits)
}
