package observe_test

import (
	"testing"
	"time"

	"github.com/headroom-scheduler/headroom/nodeagent/internal/observe"
)

func TestCPUIsAShareOfWhatContainersCanUse(t *testing.T) {
	tests := []struct {
		name                     string
		stated                   int
		cpus, quota, used, yarns float64 // in cores
		wantNode, wantYARN       float64 // as shares
	}{
		{"half a core, saturated", 0, 0.5, 0, 0.49, 0.49, 0.98, 0.98},
		{"1.5 cores, two thirds used", 0, 1.5, 0, 1, 0.75, 0.667, 0.5},
		{"2.5 cores, saturated", 0, 2.5, 0, 2.5, 2.5, 1, 1},
		{"YARN's quota, saturated", 0, 8, 4, 4, 4, 1, 1},
		{"other work that fits beside YARN's quota", 0, 8, 4, 5, 2, 0.5, 0.5},
		{"other work that eats into it", 0, 8, 4, 7, 1, 0.75, 0.25},
		{"a stated size stands", 4, 2.5, 0, 2, 2, 0.5, 0.5},
		{"YARN's quota holds under a stated size too", 4, 2, 1, 1, 1, 1, 1},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			n, o := watch(func(s *observe.Sources) { s.Physical.VCores = tt.stated })
			n.whole.CPUs, n.whole.YARNCPUs = tt.cpus, tt.quota
			for range 3 {
				n.whole.CPUTime += time.Duration(tt.used * float64(time.Second))
				n.container.CPUTime += time.Duration(tt.yarns * float64(time.Second))
				n.run(t, o, 1, 1000, 0)
			}
			s := o.View().Snapshot
			size := float64(s.Physical.VCores)
			if node, yarn, one := *s.NodeUsage.VCores/size, *s.YARNUsage.VCores/size, *s.Containers[0].Usage.VCores/size; node != tt.wantNode || yarn != tt.wantYARN || one != yarn {
				t.Errorf("the node uses %v, YARN %v and its container %v, want %v and %v", node, yarn, one, tt.wantNode, tt.wantYARN)
			}
		})
	}
}
