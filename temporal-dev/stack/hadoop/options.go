package hadoop

import (
	"cmp"
	"errors"
	"io"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/temporal-dev/stack/process"
)

// Admin administers a cluster with ACLs. Under a Profile, so does "yarn".
const Admin = "admin"

// DefaultUser owns a Job that names no user.
const DefaultUser = "batch"

// MaxPriority is the highest that a Job can have.
const MaxPriority = 10

// MinAllocation is the scheduler's minimum, and the step to which requests are rounded up.
var MinAllocation = wire.Size{Memory: 128, VCores: 1}

// Options describes a cluster. Only Dir is required.
type Options struct {
	// Dir gets a subdirectory "cluster", which is emptied at the start and keeps
	// the logs afterwards.
	Dir     string
	Version string  // of Hadoop; Version() by default
	Profile Profile // Hadoop's defaults by default

	NodeSize      wire.Size // of the first NodeManager; 2 GiB and 8 vcores by default
	MaxAllocation wire.Size // 1 GiB and 2 vcores by default
	Dominant      bool      // schedule by vcores as well as by memory
	ACLs          bool      // only its owner and Admin may view or kill an application
	Queues        []string  // beside "default"; each may take the whole cluster. A Profile has its own.

	// HighAvailability adds a second ResourceManager and a ZooKeeper, which fails over in about 10 s.
	HighAvailability bool
	Security         *Security // none by default

	// LocalDir, if set, is the first NodeManager's. Its path must need no quoting.
	LocalDir string
	// Cgroup, if set, holds the first NodeManager and its containers. The caller removes it.
	Cgroup *process.Cgroup
	// Properties are added to every daemon's configuration, and win over the harness's own.
	Properties map[string]string
	// Progress, if set, gets a line for each slow step.
	Progress io.Writer
}

// NodeOptions describes a further NodeManager.
type NodeOptions struct {
	Size       wire.Size         // Options.NodeSize by default
	Cgroup     *process.Cgroup   // none by default
	LocalDir   string            // in the cluster's directory by default
	Properties map[string]string // win over Options.Properties
}

func (o Options) withDefaults() (Options, error) {
	if o.Dir == "" {
		return o, errors.New("no directory is given")
	}
	if o.Profile != "" && len(o.Queues) > 0 {
		return o, errors.New("a profile has its own queues")
	}
	o.Version = cmp.Or(o.Version, Version())
	o.NodeSize = cmp.Or(o.NodeSize, wire.Size{Memory: 2 * wire.GiB, VCores: 8})
	o.MaxAllocation = cmp.Or(o.MaxAllocation, wire.Size{Memory: wire.GiB, VCores: 2})
	o.Progress = cmp.Or(o.Progress, io.Discard)
	return o, nil
}
