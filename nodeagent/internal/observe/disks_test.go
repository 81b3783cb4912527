package observe_test

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/headroom-scheduler/headroom/internal/node/disk"
	"github.com/headroom-scheduler/headroom/internal/policy"
	"github.com/headroom-scheduler/headroom/nodeagent/internal/observe"
)

// failing is two full disks, of which the first hangs when it is read, or when it is walked.
type failing struct {
	inWalk  bool
	release chan struct{}
	blocked atomic.Int64
}

func (f *failing) Dirs() []string { return []string{"/bad", "/good"} }

func (f *failing) hang(dir string, walking bool) {
	if dir == "/bad" && walking == f.inWalk {
		f.blocked.Add(1)
		<-f.release
	}
}

func (f *failing) Volume(dir string) (disk.Volume, error) {
	f.hang(dir, false)
	return disk.Volume{
		Dirs: []string{dir}, Device: uint64(slices.Index(f.Dirs(), dir)), Used: disk.Amount{Bytes: 95 << 30}, Total: disk.Amount{Bytes: 100 << 30},
	}, nil
}

func (f *failing) Holdings(_ context.Context, v disk.Volume) ([]disk.AppUsage, error) {
	f.hang(v.Dirs[0], true)
	return []disk.AppUsage{{App: "application_1_1", Amount: disk.Amount{Bytes: 50 << 30}}}, nil
}

func TestAHungDiskBlindsNoOther(t *testing.T) {
	for _, inWalk := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			disks := &failing{inWalk: inWalk, release: make(chan struct{})}
			o := observe.New(observe.Sources{Disks: disks, Now: time.Now})
			inspect := func() (v observe.View, bad, good policy.Volume) {
				for range 20 {
					time.Sleep(observe.DiskInterval)
					o.SampleDisks(observe.DiskInterval)
					o.MeasureDiskUsers(t.Context(), policy.Default().Rules, observe.DiskInterval)
				}
				v = o.View()
				volumes := slices.SortedFunc(slices.Values(v.Snapshot.Volumes), func(a, b policy.Volume) int { return slices.Compare(a.Dirs, b.Dirs) })
				return v, volumes[0], volumes[1]
			}

			began := time.Now()
			v, bad, good := inspect()
			if len(good.Users) != 1 || good.Unmeasured || v.Snapshot.Disks == nil || bad.Unanswered == inWalk || bad.Unmeasured != inWalk {
				t.Errorf("hung in the walk: %v; the volumes are %+v", inWalk, v.Snapshot.Volumes)
			}
			if v.DisksErr == nil || !strings.Contains(v.DisksErr.Error(), "/bad") || strings.Contains(v.DisksErr.Error(), "/good") {
				t.Errorf("the error is %v", v.DisksErr)
			}
			if waited := time.Since(began) - 20*observe.DiskInterval; disks.blocked.Load() != 1 || waited > observe.DiskInterval {
				t.Errorf("%d calls hang, and were waited for %v", disks.blocked.Load(), waited)
			}

			close(disks.release)
			time.Sleep(4 * time.Minute)
			if v, bad, _ := inspect(); v.DisksErr != nil || len(bad.Users) != 1 {
				t.Errorf("once it answers again: %+v, %v", bad, v.DisksErr)
			}
		})
	}
}
