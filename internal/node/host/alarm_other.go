//go:build !linux

package host

import (
	"time"

	"github.com/headroom-scheduler/headroom/internal/wire"
)

// An Alarm hears nothing from this kernel.
type Alarm struct{ bell chan struct{} }

// NewAlarm returns an alarm that hears only Ring.
func NewAlarm() (*Alarm, error) { return &Alarm{make(chan struct{}, 1)}, nil }

// Set reports that the kernel has no events.
func (a *Alarm) Set(*Node, wire.MiB) bool { return false }

// Forget does nothing.
func (a *Alarm) Forget(*Node) {}

// Ring ends the current Wait, or else the next.
func (a *Alarm) Ring() {
	select {
	case a.bell <- struct{}{}:
	default:
	}
}

// Wait sleeps for at most timeout.
func (a *Alarm) Wait(timeout time.Duration, _ bool) Wake {
	select {
	case <-a.bell:
	case <-time.After(timeout):
	}
	return Wake{}
}
