package observe

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"time"

	"github.com/headroom-scheduler/headroom/internal/disk"
	"github.com/headroom-scheduler/headroom/internal/policy"
	"github.com/headroom-scheduler/headroom/internal/wire"
)

// DiskInterval is the pace of asking how full the local disks are.
const DiskInterval = 5 * time.Second

const (
	diskStale = 3 * DiskInterval
	// A volume rests between walks for several times as long as the last one took.
	restRatio   = 4
	minRest     = 15 * time.Second
	walkTimeout = time.Minute
	// holdingsStale is how long after a walk an application can be killed on its word.
	holdingsStale    = 30 * time.Second
	entriesPerSecond = 10_000
)

// Disks measures the filesystems of YARN's local directories.
type Disks interface {
	Volumes() ([]disk.Volume, error)
	Holdings(ctx context.Context, v disk.Volume) ([]disk.Holding, error)
}

// LocalDirs are the real ones.
type LocalDirs []string

// Volumes implements Disks.
func (dirs LocalDirs) Volumes() ([]disk.Volume, error) { return disk.Volumes(dirs) }

// Holdings implements Disks. A walk that is cut short gives lower bounds, which serve as well.
func (LocalDirs) Holdings(ctx context.Context, v disk.Volume) ([]disk.Holding, error) {
	held, _, err := disk.Measure(ctx, v, entriesPerSecond)
	return held, err
}

type diskSide struct {
	volumes []disk.Volume
	at      time.Time
	err     error
	// measured has the last walk of each volume that is over the threshold, by its first directory.
	measured map[string]measurement
}

type measurement struct {
	holdings []disk.Holding
	at, next time.Time
	err      error
}

// SampleDisks asks how full the local disks are. A failing disk can block the question for
// good, so it waits only so long, and asks again only once the last has been answered.
func (o *Observer) SampleDisks(patience time.Duration) {
	if o.Disks == nil {
		return
	}
	answered := o.asking.DoChan("volumes", func() (any, error) {
		volumes, err := o.Disks.Volumes()
		o.mu.Lock()
		defer o.mu.Unlock()
		o.disks.volumes, o.disks.at, o.disks.err = volumes, o.Now(), err
		return nil, nil
	})
	select {
	case <-answered:
	case <-time.After(patience):
	}
}

// MeasureHolders finds what each application holds on the volumes that are over the
// threshold. A disk that has room costs nothing. Calls must not overlap.
func (o *Observer) MeasureHolders(ctx context.Context, rules wire.Rules) {
	threshold, on := policy.DiskThreshold(o.View().Snapshot.Disks, rules)
	o.mu.Lock()
	volumes, earlier := o.disks.volumes, maps.Clone(o.disks.measured)
	o.mu.Unlock()

	for _, v := range volumes {
		m := earlier[v.Dirs[0]]
		switch began := o.Now(); {
		case !on || volumeOf(v).Full() < threshold:
			m = measurement{}
		case !began.Before(m.next) && ctx.Err() == nil:
			walking, cancel := context.WithTimeout(ctx, walkTimeout)
			m.holdings, m.err = o.Disks.Holdings(walking, v)
			cancel()
			m.at = o.Now()
			m.next = m.at.Add(max(minRest, restRatio*m.at.Sub(began)))
		}
		o.mu.Lock()
		o.disks.measured[v.Dirs[0]] = m
		o.mu.Unlock()
	}
}

func spaceOf(a disk.Amount) policy.Space {
	return policy.Space{Disk: wire.MiBOf(a.Bytes), Inodes: a.Inodes}
}

func volumeOf(v disk.Volume) policy.Volume {
	return policy.Volume{Dirs: v.Dirs, Used: spaceOf(v.Used), Total: spaceOf(v.Total)}
}

func (o *Observer) describeDisks(v *View) {
	side, s := &o.disks, &v.Snapshot
	if v.DisksErr = side.err; side.at.IsZero() {
		return
	}
	if stale := staleness(nil, side.at, v.Time, diskStale); stale != nil {
		v.DisksErr = errors.Join(errors.New("the local disks do not answer"), stale)
		return
	}
	apps := *o.apps.Load()
	for _, raw := range side.volumes {
		volume, m := volumeOf(raw), side.measured[raw.Dirs[0]]
		if v.DisksErr = cmp.Or(v.DisksErr, m.err); v.Time.Sub(m.at) > holdingsStale {
			m.holdings = nil
		}
		for _, h := range m.holdings {
			app := apps[h.App]
			if h.User != app.User {
				app = application{} // or one user could have another's job killed
			}
			volume.Holders = append(volume.Holders, policy.Holder{
				App: h.App, Space: spaceOf(h.Amount), Priority: app.Priority, Queue: app.Queue, Tags: app.Tags,
				Unranked: app.readAt.IsZero(), Dying: h.Deleting || app.Ended,
			})
		}
		s.Volumes = append(s.Volumes, volume)
	}
	s.Disks = policy.SumUp(s.Volumes, o.DiskCutoff)
}
