//go:build !linux

package cgroup

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"time"
)

// Mounted refuses rather than ignores a mountinfo, which would make a container's fixtures read as a host's.
func Mounted(mountinfo, _ string) (Hierarchy, error) {
	if _, err := os.Stat(mountinfo); errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	return nil, fmt.Errorf("parse %s: %w; run this on Linux", mountinfo, errors.ErrUnsupported)
}

// LimitKills finds none on this kernel.
type LimitKills struct{}

// FollowLimitKills returns one that finds none.
func FollowLimitKills(Hierarchy, string, *slog.Logger) *LimitKills { return &LimitKills{} }

// Wait sleeps for timeout.
func (*LimitKills) Wait(timeout time.Duration) { time.Sleep(timeout) }

// Look returns nothing.
func (*LimitKills) Look() []LimitKill { return nil }

// Close does nothing.
func (*LimitKills) Close() {}
