package host

import (
	"os"
	"syscall"
	"testing"
)

// WithoutPIDFDs makes the kernel seem an old one for the rest of a test.
func WithoutPIDFDs(t *testing.T) {
	before := openPIDFD
	openPIDFD = func(int, int) (int, error) { return -1, syscall.ENOSYS }
	t.Cleanup(func() { openPIDFD = before })
}

// PinAndKillLater stretches the moment between choosing a process and signalling it.
func PinAndKillLater(pid int) (kill func()) {
	files, proc := new(reader), procDir{path: "/proc"}
	p := pinPID(files, proc, pid)
	return func() {
		_ = p.signal(files, proc, syscall.SIGKILL)
		p.close()
	}
}

func TestNeitherInitNorThisProcessIsATarget(t *testing.T) {
	for _, pids := range [][]int{{1, 50}, {50, os.Getpid()}, {0, 0}} {
		if targets, err := (&container{inCgroup: true, pids: pids}).targets(); err == nil {
			t.Errorf("targets() of %v = %v", pids, targets)
		}
	}
}
