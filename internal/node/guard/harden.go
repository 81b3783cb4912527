package guard

import (
	"errors"
	"io/fs"
	"runtime"
	"sync"

	"github.com/headroom-scheduler/headroom/internal/node/host"
	"github.com/headroom-scheduler/headroom/internal/node/kernelfile"
	"github.com/headroom-scheduler/headroom/internal/node/proc"
)

// Privileges says what this process may do. The guard runs without any of them, but less well.
type Privileges struct {
	SharePIDs     bool `json:"share_pids"`    // procfs is that of its own pid namespace
	SignalOthers  bool `json:"signal_others"` // the containers of other users
	ReadPIDFiles  bool `json:"read_pid_files"`
	LockMemory    bool `json:"lock_memory"`
	LowerOOMScore bool `json:"lower_oom_score"`
	RaisePriority bool `json:"raise_priority"`
	KernelEvents  bool `json:"kernel_events"`
}

// Limits says in plain words what the process cannot do, and the remedy.
func (p Privileges) Limits() (limits []string) {
	for _, l := range []struct {
		has  bool
		text string
	}{
		{p.SharePIDs, "it cannot signal any container, since its procfs belongs to another pid namespace; run it in the NodeManager's, with that mounted at /proc"},
		{p.SignalOthers, "it cannot signal containers that run as another user; if any do, give it CAP_KILL"},
		{p.ReadPIDFiles, "it cannot read nmPrivate, so it finds only containers with a memory cgroup; run it as the NodeManager's user, or give it CAP_DAC_OVERRIDE"},
		{p.LockMemory, "it cannot lock its program in memory, so it may wait for the disk when memory is short; give it CAP_IPC_LOCK, or LimitMEMLOCK=infinity"},
		{p.LowerOOMScore, "it cannot lower its own OOM score, so the kernel may kill it; give it CAP_SYS_RESOURCE, or OOMScoreAdjust=-999"},
		{p.RaisePriority, "it cannot raise the guard's priority, so on a busy node it reacts later; give it CAP_SYS_NICE"},
		{p.KernelEvents, "it gets no memory events from the kernel, so it only polls; they take a host with pressure stalls (psi=1), a v2 cgroup, or a v1 cgroup that it may write to"},
	} {
		if !l.has {
			limits = append(limits, l.text)
		}
	}
	return limits
}

// Harden does what it may to keep this process working on a node that is short of
// memory, and says what that was. Call it once, at the start.
func (g *Guard) Harden() Privileges {
	p := Privileges{
		SharePIDs:     g.node.SharesPIDs(),
		SignalOthers:  proc.MaySignalAnyone(),
		ReadPIDFiles:  true,
		LockMemory:    proc.LockProgram() == nil,
		LowerOOMScore: proc.LowerOwnOOMScore() == nil,
	}
	warmUp()
	onPriorityThread(func(err error) { p.RaisePriority = err == nil })
	for _, dir := range g.localDirs {
		_, err := kernelfile.List(dir+"/nmPrivate", "")
		p.ReadPIDFiles = p.ReadPIDFiles && !errors.Is(err, fs.ErrPermission)
	}
	if alarm, err := host.NewAlarm(); err == nil {
		p.KernelEvents, _ = alarm.Set(g.node, 1) // Run logs a refusal.
		alarm.Forget(g.node)
	}
	return p
}

// onPriorityThread runs do on a thread of its own, and waits for it. It tells do if the thread has no higher priority.
func onPriorityThread(do func(error)) {
	var thread sync.WaitGroup
	thread.Go(func() {
		runtime.LockOSThread() // It is never unlocked, so that the thread ends with the goroutine.
		defer proc.ResetThreadPriority()
		do(proc.RaiseThreadPriority())
	})
	thread.Wait()
}
