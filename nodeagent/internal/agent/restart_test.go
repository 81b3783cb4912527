package agent_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/headroom-scheduler/headroom/internal/node/checkpoint"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/policywire"
)

func TestARestartKeepsTheBaselineOfTheRunningNodeManager(t *testing.T) {
	timeline(t, func(r *rig) {
		r.grown()
		r.crash()
		r.configured = size(140_000) // edited for its next start
		r.start()
		r.after(time.Minute, atCap)
		r.must(r.stop())
		r.after(0, baseline)
	})
}

func TestAStatedBaselineEndsWithItsSetting(t *testing.T) {
	timeline(t, func(r *rig) {
		r.cfg.Node.Baseline = size(140_000)
		r.grown()
		r.crash()
		r.cfg.Node.Baseline = wire.Size{}
		r.start()
		r.after(time.Minute, atCap)
		r.must(r.stop())
		r.after(0, baseline)
	})
}

func TestARestartDoesNotExtendTheLease(t *testing.T) {
	timeline(t, func(r *rig) {
		r.grown()
		r.crash()
		r.after(r.cfg.Agent.Lease, atCap)
		r.planeErr, r.nmErr = errDown, errDown
		r.start()
		r.after(time.Second, baseline)
	})
}

func TestABadCheckpointIsSetAsideAndTheExtraStillGoesBack(t *testing.T) {
	for name, spoil := range map[string]func(*rig){
		"corrupt": func(r *rig) { r.must(os.WriteFile(r.checkpointFile(), []byte("{\x00"), 0o644)) },
		"from a cloned disk": func(r *rig) {
			r.must(r.dir.Save(checkpoint.State{Node: wire.Node{Cluster: "test", Host: "dn-2"}, Capacity: checkpoint.Capacity{Baseline: atCap}}))
		},
	} {
		t.Run(name, func(t *testing.T) {
			timeline(t, func(r *rig) {
				r.grown()
				r.crash()
				spoil(r)
				r.planeErr = errDown
				r.start()
				r.after(2*time.Second, baseline)
				if aside, _ := filepath.Glob(r.checkpointFile() + ".bad-*"); len(aside) != 1 {
					t.Errorf("set aside: %v", aside)
				}
			})
		})
	}
}

func TestALaterReleasesCheckpointIsLeftAsItIs(t *testing.T) {
	timeline(t, func(r *rig) {
		r.must(os.WriteFile(r.checkpointFile(), []byte(`{"version": 99}`), 0o644))
		_, err := r.newAgent()
		if data, _ := os.ReadFile(r.checkpointFile()); !errors.Is(err, checkpoint.ErrNewer) || !strings.Contains(string(data), "99") {
			t.Errorf("got %v, and the file has %s", err, data)
		}
	})
}

func TestACrashInTheMiddleOfAWriteLeavesALeaseAndARecord(t *testing.T) {
	timeline(t, func(r *rig) {
		var midway checkpoint.State
		r.onResize = func() { midway, _ = r.dir.Load() }
		r.start()
		r.after(10*time.Second, size(120_000))
		r.set(func() { r.onResize = nil })
		r.crash()
		r.must(r.dir.Save(midway))

		// In shadow mode, only the checkpoint can make the extra capacity the agent's.
		r.cfg.Policy.Mode, r.rmErr = policywire.Shadow, errDown
		r.start()
		r.after(time.Second, size(120_000))
		if err := r.stop(); err == nil {
			t.Error("the agent stopped as if it had nothing to give back")
		}
		r.rmErr = nil
		r.start()
		r.after(2*time.Second, baseline)
		if failed := r.recordsOf(eventwire.ActionResize, eventwire.Failed); len(failed) != 1 || !strings.Contains(failed[0].Error, "died") || failed[0].Explanation == nil {
			t.Errorf("got %+v", failed)
		}
	})
}

func TestAFullDiskStopsGrowthButNotGivingBack(t *testing.T) {
	timeline(t, func(r *rig) {
		r.start()
		r.after(10*time.Second, size(120_000))
		r.breakDisk()
		r.after(5*time.Minute, size(120_000))
		r.must(r.stop())
		r.after(0, baseline)
	})
}
