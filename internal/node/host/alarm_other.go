//go:build !linux

package host

import (
	"errors"
	"time"

	"github.com/headroom-scheduler/headroom/internal/wire"
)

// An Alarm needs Linux.
type Alarm struct{}

// NewAlarm needs Linux.
func NewAlarm() (*Alarm, error) { return nil, errors.ErrUnsupported }

// Set needs Linux.
func (*Alarm) Set(*Node, wire.MiB) (bool, error) { return false, errors.ErrUnsupported }

// Forget needs Linux.
func (*Alarm) Forget(*Node) {}

// Ring needs Linux.
func (*Alarm) Ring() {}

// Wait needs Linux.
func (*Alarm) Wait(time.Duration, bool) Wake { return Wake{} }
