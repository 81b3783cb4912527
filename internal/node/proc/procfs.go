// Package proc reads a machine and its processes from procfs, finds the processes under a pid
// file, and signals them. It knows nothing of cgroups.
//
// What is read at each sample or before a kill is parsed here. There prometheus/procfs is two or three times as
// slow (BenchmarkProcess), reads a missing line as zero, and panics at a short line of meminfo.
package proc

import (
	"errors"
	"os"
	"strconv"

	"github.com/prometheus/procfs"
)

// ErrNoProcess means that a process has not started yet, or has exited.
var ErrNoProcess = errors.New("no process")

// FS is a mounted procfs, or a directory of fixtures. It is safe for concurrent use.
type FS struct {
	// OwnPIDs is true if the procfs numbers processes as this process's system calls do.
	OwnPIDs bool

	path    string
	library procfs.FS
	hidepid bool
}

// Open returns the procfs that is mounted at path.
func Open(path string) (FS, error) {
	library, err := procfs.NewFS(path)
	if err != nil {
		return FS{}, err
	}
	return FS{OwnPIDs: showsOwnPIDs(library), path: path, library: library, hidepid: hidesPIDs(path)}, nil
}

func showsOwnPIDs(library procfs.FS) bool {
	self, err := library.Self()
	if err != nil || self.PID != os.Getpid() {
		return false
	}
	// The numbers may agree by chance. NSpid has one for each namespace from the mount's down to ours.
	status, err := self.NewStatus()
	return err == nil && len(status.NSpids) <= 1
}

// File returns the path of a file such as "self/mountinfo".
func (f FS) File(name string) string { return f.path + "/" + name }

// FileOf returns the path of one of a process's files.
func (f FS) FileOf(pid int, name string) string { return f.path + "/" + strconv.Itoa(pid) + "/" + name }

// Command returns a process's arguments.
func (f FS) Command(pid int) ([]string, error) {
	p, err := f.library.Proc(pid)
	if err != nil {
		return nil, err
	}
	return p.CmdLine()
}
