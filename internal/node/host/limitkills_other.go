//go:build !linux

package host

import "time"

// LimitKills finds none on this kernel.
type LimitKills struct{}

// LimitKills returns one that finds none.
func (n *Node) LimitKills(string) *LimitKills { return &LimitKills{} }

// Wait sleeps for timeout.
func (*LimitKills) Wait(timeout time.Duration) { time.Sleep(timeout) }

// Look returns nothing.
func (*LimitKills) Look() []LimitKill { return nil }

// Close does nothing.
func (*LimitKills) Close() {}
