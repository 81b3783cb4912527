package cgroup

import (
	"io"
	"sync/atomic"

	"github.com/containerd/log"

	"github.com/headroom-scheduler/headroom/internal/node/kernelfile"
)

// The library logs some failed reads to standard error. The guard must not wait for a log before a kill.
func init() { log.L.Logger.SetOutput(io.Discard) }

// A keyCheck keeps a missing figure from passing for zero, which is how the library reads a missing key or file.
type keyCheck struct{ passed atomic.Bool }

// require fails unless a file has a number for each key. A kernel always prints the same keys,
// so the file is read only the first time, and whenever the library has found nothing in use.
func (c *keyCheck) require(nothingInUse bool, path string, keys ...string) error {
	if c.passed.Load() && !nothingInUse {
		return nil
	}
	file := kernelfile.ReadKeyed(path)
	for _, key := range keys {
		file.Get(key)
	}
	c.passed.Store(file.Err == nil)
	return file.Err
}
