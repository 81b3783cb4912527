//go:build !linux

package host

import (
	"errors"
	"time"
)

// LockProgram needs Linux.
func LockProgram() error { return errors.ErrUnsupported }

// ShunOOMKiller needs Linux.
func ShunOOMKiller() error { return errors.ErrUnsupported }

// HastenThread needs Linux.
func HastenThread() error { return errors.ErrUnsupported }

// CalmThread needs Linux.
func CalmThread() {}

// ThreadTime needs Linux.
func ThreadTime() time.Duration { return 0 }

// MaySignalAnyone needs Linux.
func MaySignalAnyone() bool { return false }
