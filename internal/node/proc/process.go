package proc

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/headroom-scheduler/headroom/internal/node/kernelfile"
)

// A Process is what /proc/<pid>/stat says.
type Process struct {
	PID int
	// Started is the time since boot. With PID, it identifies the process.
	Started time.Duration
	// Exiting is true of the main thread, which other threads may outlive.
	Exiting bool
	// Proven is true of a member of a Tree that belongs to it beyond doubt.
	Proven bool

	parent, session int
	cpu             time.Duration
	reapedCPU       time.Duration // of the children that it has waited for
	threads         int
	resident        int64 // pages of all kinds; 0 once the main thread has exited
	zombie          bool  // true of the main thread

	clock  time.Duration // its cpuClock just before all this was read; 0 if unknown
	memory int64         // in bytes, once a Set has measured it
}

// Alive reports whether the process has a thread that is not exiting.
func (p Process) Alive() bool { return !p.Exiting || p.threads > 1 }

// Finished reports whether the process has freed its memory, which its last thread does on
// the way from exiting to being a zombie.
func (p Process) Finished() bool { return p.zombie && p.threads <= 1 }

// Fields of /proc/<pid>/stat, numbered as in proc(5).
const (
	statState     = 3
	statPPID      = 4
	statSession   = 6
	statFlags     = 9
	statUtime     = 14
	statStime     = 15
	statCutime    = 16
	statCstime    = 17
	statThreads   = 20
	statStarttime = 22
	statRSS       = 24

	flagExiting = 0x4 // PF_EXITING
)

// refresh reads a process again, unless it has not run since the last reading. Most have not,
// such as the shells around each JVM, and asking the CPU clock is far cheaper than reading.
// Only a process's parent, and what it has in swap, can change while it does not run.
func (f FS) refresh(pid int, last Process) (Process, error) {
	var clock time.Duration
	if f.OwnPIDs {
		clock = cpuClock(pid)
	}
	if clock != 0 && clock == last.clock {
		return last, nil
	}
	p, err := f.Process(pid)
	p.clock = clock
	return p, err
}

// Process reads one process.
func (f FS) Process(pid int) (Process, error) {
	path := f.FileOf(pid, "stat")
	text, err := kernelfile.Read(path)
	if err != nil {
		return Process{}, err
	}
	// The command name can hold anything, but nothing after it holds a parenthesis.
	nameEnd := strings.LastIndexByte(text, ')')
	state, rest, _ := strings.Cut(strings.TrimSpace(text[nameEnd+1:]), " ")
	var stat [statRSS + 1]int64
	for i := statState + 1; i < len(stat); i++ {
		var field string
		field, rest, _ = strings.Cut(rest, " ")
		if stat[i], err = strconv.ParseInt(field, 10, 64); err != nil || nameEnd < 0 {
			return Process{}, kernelfile.Garbled(path, text, "the fields of proc(5)")
		}
	}
	return Process{
		PID:       pid,
		parent:    int(stat[statPPID]),
		session:   int(stat[statSession]),
		Started:   time.Duration(stat[statStarttime]) * Tick,
		cpu:       time.Duration(stat[statUtime]+stat[statStime]) * Tick,
		reapedCPU: time.Duration(stat[statCutime]+stat[statCstime]) * Tick,
		threads:   int(stat[statThreads]),
		resident:  stat[statRSS],
		Exiting:   state == "Z" || stat[statFlags]&flagExiting != 0,
		zombie:    state == "Z" || state == "X",
	}, nil
}

// IsStill reports whether p's pid still belongs to p.
func (f FS) IsStill(p Process) bool {
	now, err := f.Process(p.PID)
	return err == nil && now.Started == p.Started
}

// MemoryOf returns a process's resident anonymous memory and shmem, in bytes. A page
// that processes share counts for each of them: dividing it takes a walk of their
// page tables, at milliseconds for each GiB.
func (f FS) MemoryOf(pid int) (int64, error) {
	used, err := residentMemory(f.FileOf(pid, "status"))
	if err == nil || kernelfile.Vanished(err) {
		return used, nil
	}
	// A thread's status stops showing memory once it starts to exit.
	p, statErr := f.Process(pid)
	if kernelfile.Vanished(statErr) {
		return 0, nil
	}
	if statErr != nil || !p.Exiting {
		return 0, err
	}
	threads, _ := os.ReadDir(f.FileOf(pid, "task")) // It fails if they have all gone.
	for _, thread := range threads {
		if used, err := residentMemory(f.FileOf(pid, "task/"+thread.Name()+"/status")); err == nil {
			return used, nil
		}
	}
	return 0, nil
}

func residentMemory(path string) (int64, error) { return kernelfile.Sum(path, "RssAnon:", "RssShmem:") }

// checkNotHidden returns an error if a process that cannot be seen may yet be running.
func (f FS) checkNotHidden(pid int) error {
	_, err := f.Process(pid)
	if kernelfile.Vanished(err) && f.hidepid {
		// Root and one group are exempt from hidepid, and they can see init.
		if _, initErr := f.Process(1); initErr != nil {
			err = fs.ErrPermission
		}
	}
	if errors.Is(err, fs.ErrPermission) {
		return fmt.Errorf("read pid %d in %s: %w; if that is mounted with hidepid, run as root or in the group of its gid option", pid, f.path, err)
	}
	return nil
}
