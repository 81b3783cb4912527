package agent_test

import (
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

func TestContainersThatCannotBeListedAreLeftOutOfTheMetrics(t *testing.T) {
	timeline(t, func(r *rig) {
		r.crowded()
		registry := prometheus.NewRegistry()
		r.must(registry.Register(r.agent))
		counted := func() bool {
			families, err := registry.Gather()
			r.must(err)
			for _, family := range families {
				if family.GetName() == "headroom_node_containers" {
					return true
				}
			}
			return false
		}
		before := counted()
		r.set(func() { r.nmErr = errDown })
		if time.Sleep(time.Minute); !before || counted() {
			t.Errorf("counted before the failure: %v, and after it: %v", before, counted())
		}
	})
}
