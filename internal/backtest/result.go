package backtest

import "github.com/headroom-scheduler/headroom/internal/wire"

// timelinePoints is about how many periods a run is divided into, for plots.
const timelinePoints = 288

// Result is what a policy did in a simulated run.
type Result struct {
	Policy string `json:"policy"`
	// Work is the memory used by containers that were not evicted, and Lost by those that were.
	Work float64 `json:"work_mb_seconds"`
	Lost float64 `json:"lost_mb_seconds"`
	// Each is set if that baseline was run too.
	WorkVsStatic float64 `json:"work_vs_static,omitempty"`
	WorkVsOracle float64 `json:"work_vs_oracle,omitempty"`
	// Means over nodes and time, as shares of the physical size. CPU is zero where it is no limit.
	MemoryUtilization float64 `json:"memory_utilization"`
	CPUUtilization    float64 `json:"cpu_utilization,omitempty"`
	AllocatedRatio    float64 `json:"allocated_ratio"`

	Started   int       `json:"containers_started"`
	Evictions Evictions `json:"evictions"`
	// EvictionRate is the share of the started containers that were evicted.
	EvictionRate       float64 `json:"eviction_rate"`
	ResizesPerNodeHour float64 `json:"resizes_per_node_hour"`

	Timeline []Period `json:"-"`
}

// Evictions counts victims by what ended them.
type Evictions struct {
	Preempted int `json:"preempted"`
	Signalled int `json:"signalled"`
	Guard     int `json:"guard"`
	Kernel    int `json:"kernel"`
}

// Total is their sum.
func (e Evictions) Total() int { return e.Preempted + e.Signalled + e.Guard + e.Kernel }

// Period is a part of a run. Memory is a share of the physical size.
type Period struct {
	EndHours float64
	// Used and Allocated are means over the nodes, and Peak is the most that any one used.
	Used, Allocated, Peak float64
	// Evicted is the count since the start.
	Evicted int
}

// totals are a run's figures so far.
type totals struct {
	// Result has the work, the counts and the timeline. Its means and rates are worked out at the end.
	Result
	resizes       int
	whole, period sums
}

// sums are over node-seconds.
type sums struct {
	count                 int
	used, allocated, peak wire.MiB
	vcores                float64
}

func (s *sums) add(n *node) {
	s.count, s.used, s.allocated, s.peak = s.count+1, s.used+n.Used(), s.allocated+n.Allocated.Memory, max(s.peak, n.Used())
	s.vcores += n.VCoresUsed()
}

// mean turns a sum of memory into a share of a node's.
func (s sums) mean(sum, physical wire.MiB) float64 {
	return float64(sum) / float64(s.count) / float64(physical)
}

func (t *totals) observe(n *node) {
	t.whole.add(n)
	t.period.add(n)
	if p, physical := t.period, n.Physical.Memory; p.count == n.Nodes*max(1, int(n.end)/timelinePoints) {
		t.period, t.Timeline = sums{}, append(t.Timeline, Period{
			EndHours: (n.now + 1).duration().Hours(), Evicted: t.Evictions.Total(),
			Used: p.mean(p.used, physical), Allocated: p.mean(p.allocated, physical), Peak: float64(p.peak) / float64(physical),
		})
	}
}

// result counts what is still running as work, unless it is a victim.
func (c *cluster) result() Result {
	r, whole := c.totals.Result, c.totals.whole
	for _, n := range c.nodes {
		for _, running := range n.Running {
			if work := running.Work + float64(running.Used); running.Known.Dying {
				r.Lost += work
			} else {
				r.Work += work
			}
		}
	}
	r.Policy = c.policy.Name
	r.MemoryUtilization, r.AllocatedRatio = whole.mean(whole.used, c.Physical.Memory), whole.mean(whole.allocated, c.Physical.Memory)
	r.EvictionRate = float64(r.Evictions.Total()) / float64(max(1, r.Started))
	r.ResizesPerNodeHour = float64(c.totals.resizes) / float64(c.Nodes) / c.end.duration().Hours()
	if c.Physical.VCores > 0 {
		r.CPUUtilization = whole.vcores / float64(whole.count) / float64(c.Physical.VCores)
	}
	return r
}
