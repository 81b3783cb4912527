//go:build !linux

package host

import "time"

func cpuClock(int) time.Duration { return 0 }
