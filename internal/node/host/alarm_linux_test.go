package host

import (
	"runtime"
	"testing"
	"time"
)

// A wait that the runtime took for running code would hang the collector, and so this test.
func TestALongWaitLetsTheCollectorRunAndEndsAtARing(t *testing.T) {
	alarm, err := NewAlarm()
	if err != nil {
		t.Fatal(err)
	}
	ended := make(chan Wake)
	for range 20 {
		go func() {
			runtime.LockOSThread()
			ended <- alarm.Wait(time.Hour, true)
		}()
		time.Sleep(time.Millisecond)
		runtime.GC()
		select {
		case <-ended:
			t.Fatal("the wait ended before the ring")
		default:
		}
		alarm.Ring()
		if wake := <-ended; wake != (Wake{}) {
			t.Fatalf("a ring was taken for the kernel's %+v", wake)
		}
	}
}
