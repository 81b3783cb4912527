package host

import (
	"testing"

	"github.com/headroom-scheduler/headroom/internal/wire"
)

func TestYARNsOwnLimits(t *testing.T) {
	// YARN keeps the quota at a second, and shortens the period.
	quotaV1 := files{"cpu,cpuacct/hadoop-yarn/cpu.cfs_quota_us": "1000000\n", "cpu,cpuacct/hadoop-yarn/cpu.cfs_period_us": "400000\n"}
	tests := []struct {
		name   string
		files  files
		memory wire.MiB
		cpus   float64
	}{
		{"v1 has both", hostV1.with(memoryV1("memory/hadoop-yarn", 4<<30), quotaV1), 4096, 2.5},
		{"v1 has the cpu controller alone", hostV1.with(quotaV1), 0, 2.5},
		{"v2 has both", hostV2.with(groupV2("unified/hadoop-yarn", "4294967296"), files{"unified/hadoop-yarn/cpu.max": "1000000 400000\n"}), 4096, 2.5},
		{"v1 has none", hostV1.with(memoryV1("memory/hadoop-yarn", noLimitV1)), 0, 0},
		{"the node's own are not YARN's", hostV2.with(groupV2("unified", "4294967296"), groupV2("unified/hadoop-yarn", "max"), files{"unified/cpu.max": "1 2\n"}), 0, 0},
		{"YARN has no cgroup", hostV2, 0, 0},
		{"none are mounted", machine, 0, 0},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			got := read(t, newFixture(t, tt.files).open(Options{Hierarchy: "/hadoop-yarn"}))
			if got.YARNMemory != tt.memory || got.YARNCPUs != tt.cpus {
				t.Errorf("YARN has %v and %v CPUs, want %v and %v", got.YARNMemory, got.YARNCPUs, tt.memory, tt.cpus)
			}
		})
	}
}

func TestALimitOfYARNsThatCannotBeReadIsUnknown(t *testing.T) {
	_, err := newFixture(t, hostV2.with(groupV2("unified/hadoop-yarn", "much"))).open(Options{Hierarchy: "/hadoop-yarn"}).Read()
	wantError(t, err, "YARN's memory limit")
}
