package agent

import (
	"slices"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
)

var (
	memoryMetric = prometheus.NewDesc("headroom_node_memory_bytes",
		"The node's memory, by kind. A kind that is unknown is left out.", []string{"kind"}, nil)
	vcoresMetric = prometheus.NewDesc("headroom_node_vcores",
		"The node's vcores, by kind. A kind that is unknown is left out.", []string{"kind"}, nil)
	containersMetric = prometheus.NewDesc("headroom_node_containers", "Containers on the node.", nil, nil)
	stateMetric      = prometheus.NewDesc("headroom_node_state",
		"1 if the node is active (not in shadow mode), paused, leased (over its baseline), no_kill (switched so), or held back by the fleet: stopped, frozen, or waived (its taints may not close it).", []string{"state"}, nil)
	taintMetric   = prometheus.NewDesc("headroom_node_taint", "1 if the node has the taint.", []string{"key"}, nil)
	diskMetric    = prometheus.NewDesc("headroom_node_disk_used_ratio", "The used share of the fullest local disk, in bytes or inodes.", nil, nil)
	renewedMetric = prometheus.NewDesc("headroom_lease_renewed_timestamp_seconds", "When the control plane last answered.", nil, nil)
)

// Describe implements prometheus.Collector.
func (a *Agent) Describe(ch chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{memoryMetric, vcoresMetric, containersMetric, stateMetric, taintMetric, diskMetric, renewedMetric} {
		ch <- desc
	}
}

// Collect implements prometheus.Collector.
func (a *Agent) Collect(ch chan<- prometheus.Metric) {
	gauge := func(desc *prometheus.Desc, value float64, labels ...string) {
		ch <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
	}
	now := a.Assessor.Now()
	r := now.Inputs
	if now.Complete() {
		sizes := map[string]wire.Size{"physical": r.Physical, "baseline": r.Baseline, "capacity": r.Capacity}
		if now.NodeManagerErr == nil {
			sizes["allocated"] = r.Allocated
			gauge(containersMetric, float64(r.Containers))
		}
		for kind, size := range sizes {
			gauge(memoryMetric, float64(size.Memory.Bytes()), kind)
			gauge(vcoresMetric, float64(size.VCores), kind)
		}
	}
	for kind, usage := range map[string]wire.Usage{"used": r.NodeUsage, "used_by_yarn": r.YARNUsage} {
		if usage.Memory != nil {
			gauge(memoryMetric, float64(usage.Memory.Bytes()), kind)
		}
		if usage.VCores != nil {
			gauge(vcoresMetric, *usage.VCores, kind)
		}
	}
	for state, is := range map[string]bool{
		"active": now.Active(), "paused": r.Paused, "leased": now.State.Leased, "no_kill": a.Assessor.CheckKillSwitch() != nil,
		"stopped": r.Stopped, "frozen": r.Frozen, "waived": len(r.BaselineTaints) > 0,
	} {
		gauge(stateMetric, oneIf(is), state)
	}
	for _, key := range capacitywire.TaintKeys() {
		gauge(taintMetric, oneIf(slices.Contains(r.Taints, key) || slices.Contains(r.BaselineTaints, key)), string(key))
	}
	if r.Disks != nil {
		gauge(diskMetric, r.Disks.Fullest)
	}
	if renewed := now.State.RenewedAt; !renewed.IsZero() {
		gauge(renewedMetric, float64(renewed.Unix()))
	}
}

func oneIf(is bool) float64 {
	if is {
		return 1
	}
	return 0
}
