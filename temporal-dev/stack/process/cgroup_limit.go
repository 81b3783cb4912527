package process

import (
	"strconv"

	"github.com/headroom-scheduler/headroom/internal/wire"
)

// SetLimit changes the cgroup's memory limit, as a kubelet does when it resizes a container in place.
func (c *Cgroup) SetLimit(limit wire.MiB) error {
	return c.write(c.files.limit, strconv.FormatInt(limit.Bytes(), 10))
}
