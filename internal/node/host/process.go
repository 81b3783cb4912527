package host

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"time"
)

// procDir is a mounted procfs.
type procDir struct {
	path    string
	hidepid bool
	ownPIDs bool // its pids are those of our namespace, so system calls know them
}

func (d procDir) showsOwnPIDs() bool {
	self, err := os.Readlink(d.file("self"))
	if err != nil || self != strconv.Itoa(os.Getpid()) {
		return false
	}
	// The numbers may agree by chance. NSpid has one for each namespace from the mount's down to ours.
	status := new(reader).keyed(d.file("self/status"))
	pids, _ := status.lookup("NSpid:")
	return len(bytes.Fields(pids)) <= 1
}

func (d procDir) file(name string) string { return d.path + "/" + name }

func (d procDir) ofPID(pid int, name string) string {
	var digits [20]byte
	return d.path + "/" + string(strconv.AppendInt(digits[:0], int64(pid), 10)) + "/" + name
}

// A process is what /proc/<pid>/stat says.
type process struct {
	pid, parent, session int
	started              time.Duration // since boot; with pid, it identifies the process
	cpu                  time.Duration
	reapedCPU            time.Duration // of the children that it has waited for
	threads              int
	exiting              bool // true of the main thread, which others may outlive
	zombie               bool // likewise

	clock  time.Duration // its cpuClock just before all this was read; 0 if unknown
	memory int64         // in bytes, once a roster has measured it
	proven bool          // to belong to the tree on whose roster it is
}

func (p process) alive() bool { return !p.exiting || p.threads > 1 }

// finished reports whether it has freed its memory, which its last thread does on
// the way from exiting to being a zombie.
func (p process) finished() bool { return p.zombie && p.threads <= 1 }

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

	flagExiting = 0x4 // PF_EXITING
)

// refresh reads a process again, unless it has not run since last. Most have not,
// such as the shells around each JVM, and asking costs a small part of reading.
// What can change without running is its parent, and what it has in swap.
func (d procDir) refresh(files *reader, pid int, last process) (process, error) {
	var clock time.Duration
	if d.ownPIDs {
		clock = cpuClock(pid)
	}
	if clock != 0 && clock == last.clock {
		return last, nil
	}
	p, err := d.process(files, pid)
	p.clock = clock
	return p, err
}

func (d procDir) process(files *reader, pid int) (process, error) {
	path := d.ofPID(pid, "stat")
	text, err := files.read(path)
	if err != nil {
		return process{}, err
	}
	// The command name can hold anything, but nothing after it holds a parenthesis.
	nameEnd := bytes.LastIndexByte(text, ')')
	state, rest := cutField(bytes.TrimSpace(text[nameEnd+1:]))
	var stat [statStarttime + 1]int64
	for i := statState + 1; i < len(stat); i++ {
		var field []byte
		field, rest = cutField(rest)
		if stat[i], err = strconv.ParseInt(string(field), 10, 64); err != nil || nameEnd < 0 {
			return process{}, garbled(path, text, "the fields of proc(5)")
		}
	}
	return process{
		pid:       pid,
		parent:    int(stat[statPPID]),
		session:   int(stat[statSession]),
		started:   time.Duration(stat[statStarttime]) * tick,
		cpu:       time.Duration(stat[statUtime]+stat[statStime]) * tick,
		reapedCPU: time.Duration(stat[statCutime]+stat[statCstime]) * tick,
		threads:   int(stat[statThreads]),
		exiting:   string(state) == "Z" || stat[statFlags]&flagExiting != 0,
		zombie:    string(state) == "Z" || string(state) == "X",
	}, nil
}

// memory returns a process's resident anonymous memory and shmem, in bytes. A page
// that processes share counts for each of them: dividing it takes a walk of their
// page tables, at milliseconds for each GiB.
func (d procDir) memory(files *reader, pid int) (int64, error) {
	used, err := residentMemory(files, d.ofPID(pid, "status"))
	if err == nil || vanished(err) {
		return used, nil
	}
	// A thread's status stops showing memory once it starts to exit.
	p, statErr := d.process(files, pid)
	if vanished(statErr) {
		return 0, nil
	}
	if statErr != nil || !p.exiting {
		return 0, err
	}
	threads, _ := os.ReadDir(d.ofPID(pid, "task")) // It fails if they have all gone.
	for _, thread := range threads {
		if used, err := residentMemory(files, d.ofPID(pid, "task/"+thread.Name()+"/status")); err == nil {
			return used, nil
		}
	}
	return 0, nil
}

func residentMemory(files *reader, path string) (int64, error) {
	status := files.keyed(path)
	used := status.get("RssAnon:") + status.get("RssShmem:")
	if status.err != nil {
		return 0, status.err
	}
	return used, nil
}

// concealed returns an error if a process that cannot be seen may yet be running.
func (d procDir) concealed(files *reader, pid int) error {
	_, err := d.process(files, pid)
	if vanished(err) && d.hidepid {
		// Root and one group are exempt from hidepid, and they can see init.
		if _, initErr := d.process(files, 1); initErr != nil {
			err = fs.ErrPermission
		}
	}
	if errors.Is(err, fs.ErrPermission) {
		return fmt.Errorf("read pid %d in %s: %w; if that is mounted with hidepid, run as root or in the group of its gid option", pid, d.path, err)
	}
	return nil
}
