package observe

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/headroom-scheduler/headroom/internal/node/disk"
	"github.com/headroom-scheduler/headroom/internal/policy"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/policywire"
)

// DiskInterval is the pace of asking how full the local disks are.
const DiskInterval = 5 * time.Second

const (
	diskStale = 3 * DiskInterval
	// A volume rests between walks for several times as long as the last one took.
	restRatio   = 4
	minRest     = 15 * time.Second
	walkTimeout = time.Minute
	// holdingsStale is how long after a walk an application can be killed for what the walk found.
	holdingsStale    = 30 * time.Second
	entriesPerSecond = 10_000
)

// Disks measures the filesystems of YARN's local directories. A failing disk can block a call for good.
type Disks interface {
	Dirs() []string
	Volume(dir string) (disk.Volume, error)
	Holdings(ctx context.Context, v disk.Volume) ([]disk.AppUsage, error)
}

// LocalDirs are the real ones.
type LocalDirs []string

// Dirs implements Disks.
func (dirs LocalDirs) Dirs() []string { return dirs }

// Volume implements Disks.
func (LocalDirs) Volume(dir string) (disk.Volume, error) { return disk.Read(dir) }

// Holdings implements Disks. A walk that is cut short gives lower bounds, which serve as well.
func (LocalDirs) Holdings(ctx context.Context, v disk.Volume) ([]disk.AppUsage, error) {
	return disk.Measure(ctx, v, entriesPerSecond)
}

type diskSide struct {
	dirs map[string]dirReading
	// measured has the last walk of each volume that is over the threshold, by its first directory.
	measured map[string]measurement
}

// dirReading is a local directory's last answer.
type dirReading struct {
	volume disk.Volume
	err    error
	at     time.Time
	asked  call
}

type measurement struct {
	holdings []disk.AppUsage
	at, next time.Time
	err      error
	walk     call
}

// call is a question that a disk has yet to answer, or zero.
type call struct {
	began time.Time
	done  chan struct{}
}

func (c call) open() bool { return c.done != nil }

func (c call) outlasts(limit time.Duration, now time.Time) bool {
	return c.open() && now.Sub(c.began) >= limit
}

// await waits until each call has ended or is as old as the timeout, so a hung disk is waited for only once.
func (o *Observer) await(calls []call, timeout time.Duration) {
	for _, c := range calls {
		select {
		case <-c.done:
		case <-time.After(timeout - o.Now().Sub(c.began)):
		}
	}
}

// SampleDisks asks how full the local disks are. It asks each directory on its own, and asks
// one again only once it has answered.
func (o *Observer) SampleDisks(timeout time.Duration) {
	if o.Disks == nil {
		return
	}
	var calls []call
	o.mu.Lock()
	for _, dir := range o.Disks.Dirs() {
		r := o.disks.dirs[dir]
		if !r.asked.open() {
			r.asked = call{o.Now(), make(chan struct{})}
			o.disks.dirs[dir] = r
			go o.readDir(dir, r.asked)
		}
		calls = append(calls, r.asked)
	}
	o.mu.Unlock()
	o.await(calls, timeout)
}

func (o *Observer) readDir(dir string, asked call) {
	defer close(asked.done)
	volume, err := o.Disks.Volume(dir)
	o.mu.Lock()
	defer o.mu.Unlock()
	o.disks.dirs[dir] = dirReading{volume: volume, err: err, at: o.Now()}
}

// volumes returns those that have answered lately, and those that have not. A directory that
// answers with an error is in neither: the NodeManager gives it up too. The caller holds o.mu.
func (o *Observer) volumes(now time.Time) (known, unanswered []disk.Volume, err error) {
	if o.Disks == nil {
		return nil, nil, nil
	}
	var last, never []disk.Volume
	for _, dir := range o.Disks.Dirs() {
		r := o.disks.dirs[dir]
		fresh := !r.at.IsZero() && now.Sub(r.at) <= diskStale
		switch {
		case fresh && r.err != nil:
			err = errors.Join(err, r.err)
		case fresh:
			known = append(known, r.volume)
		case len(r.volume.Dirs) > 0:
			last = append(last, r.volume)
		default:
			never = append(never, disk.Volume{Dirs: []string{dir}})
		}
		if !fresh && r.asked.outlasts(DiskInterval, now) {
			err = errors.Join(err, fmt.Errorf("the disk of %s does not answer", dir))
		}
	}
	return disk.Group(known), append(disk.Group(last), never...), err
}

// MeasureDiskUsers finds what each application holds on the volumes that are over the threshold.
// A disk that has room costs nothing. Each walk runs on its own, and goes on after the timeout.
func (o *Observer) MeasureDiskUsers(ctx context.Context, rules policywire.Rules, timeout time.Duration) {
	threshold, on := policy.DiskThreshold(o.View().Snapshot.Disks, rules)
	var calls []call
	o.mu.Lock()
	now := o.Now()
	volumes, _, _ := o.volumes(now) // the view has the error
	for _, v := range volumes {
		switch m := o.disks.measured[v.Dirs[0]]; {
		case m.walk.open():
		case !on || volumeOf(v).Full() < threshold:
			delete(o.disks.measured, v.Dirs[0])
		case !now.Before(m.next) && ctx.Err() == nil:
			m.walk = call{now, make(chan struct{})}
			o.disks.measured[v.Dirs[0]], calls = m, append(calls, m.walk)
			go o.walk(ctx, v, m.walk)
		}
	}
	o.mu.Unlock()
	o.await(calls, timeout)
}

func (o *Observer) walk(ctx context.Context, v disk.Volume, walk call) {
	defer close(walk.done)
	ctx, cancel := context.WithTimeout(ctx, walkTimeout)
	defer cancel()
	holdings, err := o.Disks.Holdings(ctx, v)
	o.mu.Lock()
	defer o.mu.Unlock()
	now := o.Now()
	rest := max(minRest, restRatio*min(now.Sub(walk.began), walkTimeout))
	o.disks.measured[v.Dirs[0]] = measurement{holdings: holdings, err: err, at: now, next: now.Add(rest)}
}

func spaceOf(a disk.Amount) policy.Space {
	return policy.Space{Disk: wire.MiBOf(a.Bytes), Inodes: a.Inodes}
}

func volumeOf(v disk.Volume) policy.Volume {
	return policy.Volume{Dirs: v.Dirs, Used: spaceOf(v.Used), Total: spaceOf(v.Total)}
}

func (o *Observer) describeDisks(v *View) {
	s := &v.Snapshot
	known, unanswered, err := o.volumes(v.Time)
	v.DisksErr = err
	apps := *o.apps.Load()
	for _, raw := range known {
		volume, m := volumeOf(raw), o.disks.measured[raw.Dirs[0]]
		if m.walk.outlasts(walkTimeout+diskStale, v.Time) {
			m.err = fmt.Errorf("the walk of %s does not end", raw.Dirs[0])
		}
		if v.DisksErr = errors.Join(v.DisksErr, m.err); v.Time.Sub(m.at) > holdingsStale {
			m.holdings = nil
		}
		volume.Unmeasured = m.err != nil || v.Time.Sub(m.at) > holdingsStale
		for _, h := range m.holdings {
			app := apps[h.App]
			app.Ended = app.Ended || slices.Contains(o.killed, h.App)
			if h.User != app.User {
				app = application{} // or one user could have another's job killed
			}
			volume.Users = append(volume.Users, policy.DiskUser{
				App: h.App, Space: spaceOf(h.Amount), Priority: app.Priority, Queue: app.queue, PossibleQueues: app.possibleQueues, Tags: app.Tags,
				Unranked: app.readAt.IsZero(), Dying: h.Deleting || app.Ended,
			})
		}
		s.Volumes = append(s.Volumes, volume)
	}
	for _, raw := range unanswered {
		s.Volumes = append(s.Volumes, policy.Volume{Dirs: raw.Dirs, Unanswered: true})
	}
	s.Disks = policy.SummarizeDisks(s.Volumes, o.DiskCutoff)
}
