package variant

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/headroom-scheduler/headroom/tests/stack"
)

// stepReader goes into package time. The number of seconds is in shared memory, so a step takes effect at once.
const stepReader = `
var wallStep = func() *int64 {
	path, _ := syscall.Getenv("WALL_CLOCK_STEP")
	fd, _ := syscall.Open(path, syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	shared, err := syscall.Mmap(fd, 0, 8, syscall.PROT_READ, syscall.MAP_SHARED)
	if err != nil {
		panic("map the file that WALL_CLOCK_STEP names: " + err.Error())
	}
	return (*int64)(unsafe.Pointer(&shared[0]))
}()
`

// SteppedClock returns the edits to Go's own time.Now by which a program follows a Clock.
// As when a machine's clock is set, the wall time jumps, in every library, and the monotonic time does not.
// The first build with them compiles everything anew.
func SteppedClock(tb testing.TB) []Edit {
	tb.Helper()
	root := stack.Must(exec.CommandContext(tb.Context(), "go", "env", "GOROOT").Output())(tb)
	file := filepath.Join(strings.TrimSpace(string(root)), "src", "time", "time.go")
	const now = "func Now() Time {\n\tsec, nsec, mono := runtimeNow()\n"
	return []Edit{
		{file, "\npackage time\n", "\npackage time\nimport (\"sync/atomic\"; \"syscall\"; \"unsafe\")\n"},
		{file, now, now + "\tsec += atomic.LoadInt64(wallStep)\n"},
		{file, "\nfunc unixTime(", stepReader + "\nfunc unixTime("},
	}
}

// Clock is the wall clock of the programs that were built with SteppedClock, and have its Env.
type Clock struct {
	Env     string
	seconds *atomic.Int64
}

// NewClock returns a clock that is right.
func NewClock(tb testing.TB) Clock {
	tb.Helper()
	file := stack.Must(os.Create(filepath.Join(tb.TempDir(), "step")))(tb)
	defer file.Close()
	stack.Check(tb, file.Truncate(8))
	shared := stack.Must(unix.Mmap(int(file.Fd()), 0, 8, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED))(tb)
	tb.Cleanup(func() { stack.Check(tb, unix.Munmap(shared)) })
	return Clock{"WALL_CLOCK_STEP=" + file.Name(), (*atomic.Int64)(unsafe.Pointer(&shared[0]))}
}

// Set puts the clock ahead of the machine's by whole seconds.
func (c Clock) Set(ahead time.Duration) { c.seconds.Store(int64(ahead / time.Second)) }
