package host

import (
	"os"
	"syscall"
	"testing"

	"github.com/headroom-scheduler/headroom/internal/node/proc"
)

// WithoutPIDFDs makes the kernel seem an old one for the rest of a test.
func WithoutPIDFDs(t *testing.T) {
	before := proc.OpenPIDFD
	proc.OpenPIDFD = func(int, int) (int, error) { return -1, syscall.ENOSYS }
	t.Cleanup(func() { proc.OpenPIDFD = before })
}

// KillLater stretches the moment between choosing a process and signalling it.
func (n *Node) KillLater(pid int) (kill func()) {
	p := n.procfs.Handle(pid)
	return func() {
		_ = p.Signal(syscall.SIGKILL)
		p.Close()
	}
}

func TestNeitherInitNorThisProcessIsATarget(t *testing.T) {
	for _, pids := range [][]int{{1, 50}, {50, os.Getpid()}, {0, 0}} {
		if targets, err := (&container{inCgroup: true, pids: pids}).targets(); err == nil {
			t.Errorf("targets() of %v = %v", pids, targets)
		}
	}
}
