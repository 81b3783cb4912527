package host

import (
	"runtime"
	"sync/atomic"
	"testing"
	"time"
)

// A wait that the runtime took for running code would hang the collector, and so this test.
func TestALongWaitLetsTheCollectorRunAndEndsAtARing(t *testing.T) {
	alarm, err := NewAlarm()
	if err != nil {
		t.Fatal(err)
	}
	const rounds = 20
	waits := 0
	for range rounds {
		var rung atomic.Bool
		ended := make(chan Wake)
		go func() {
			runtime.LockOSThread()
			var wake Wake
			for ; !rung.Load(); waits++ {
				wake = alarm.Wait(time.Hour, true)
			}
			ended <- wake
		}()
		time.Sleep(time.Millisecond)
		runtime.GC()
		rung.Store(true)
		alarm.Ring()
		if wake := <-ended; wake != (Wake{}) {
			t.Fatalf("a ring was taken for the kernel's %+v", wake)
		}
	}
	// A wait also ends at the signal by which the runtime stops a thread, or at a ring that the last round left.
	if waits > 5*rounds {
		t.Errorf("%d rings took %d waits, so a wait does not last", rounds, waits)
	}
}
