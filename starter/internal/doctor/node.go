package doctor

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"strings"

	"github.com/headroom-scheduler/headroom/internal/config"
	"github.com/headroom-scheduler/headroom/internal/node/guard"
	"github.com/headroom-scheduler/headroom/internal/node/host"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/yarn"
)

// checkKernel looks at the node as an agent with this process's privileges would.
func checkKernel(ctx context.Context, cfg config.Config, access *yarn.Access) []finding {
	site := access.Site()
	options := host.Options{Cgroup: cfg.Node.Cgroup, PIDFile: cfg.Node.PIDFile}
	if cfg.Sidecar.Socket != "" {
		var err error
		if options.NodeManager, err = host.FindNodeManager(host.Procfs); err != nil {
			return []finding{cgroupsCheck.fail(err.Error(), "run it in the sidecar's container, while the NodeManager runs")}
		}
	}
	machine, err := host.Open(options)
	var reading host.Reading
	if err == nil {
		reading, err = machine.Read()
	}
	if err != nil {
		return []finding{cgroupsCheck.fail(err.Error(), "check node.cgroup and node.pid_file, or leave both out to take the whole host")}
	}
	env := machine.Environment()
	size := fmt.Sprintf("the node is %v, with %v of which %v are used, and %.3g CPUs", env, reading.Memory, reading.Used, reading.CPUs)
	cgroups := cgroupsCheck.ok("%s", size)
	if env.CgroupVersion == 0 {
		cgroups = cgroupsCheck.warn(size+", but no memory cgroup is mounted, so a container's limit would go unseen", "mount /sys/fs/cgroup, read-only if need be")
	}

	localDirs := cfg.YARN.LocalDirs
	if len(localDirs) == 0 {
		localDirs = site.LocalDirs()
	}
	containers := machine.Containers(localDirs, site.CgroupHierarchy())
	findings := append([]finding{cgroups, checkContainers(containers, localDirs)}, checkHidden(ctx, access, containers)...)
	g, err := guard.New(machine, localDirs, site.CgroupHierarchy(), slog.New(slog.DiscardHandler))
	if err != nil {
		return append(findings, privilegesCheck.fail(err.Error(), "raise this user's limit on open files"))
	}
	// It hardens this process alone, and the guard never runs.
	return append(findings, judgePrivileges(g.Harden())...)
}

func judgePrivileges(p guard.Privileges) (findings []finding) {
	for _, limit := range p.Limits() {
		findings = append(findings, privilegesCheck.explained(warn, limit))
	}
	if len(findings) == 0 {
		return []finding{privilegesCheck.ok("this process has all that the guard uses")}
	}
	if !p.SharePIDs {
		findings[0].Status = fail // without it the guard kills nothing
	}
	return findings
}

func checkContainers(containers *host.Containers, localDirs []string) finding {
	for _, dir := range localDirs {
		if _, err := os.Stat(dir + "/nmPrivate"); errors.Is(err, fs.ErrNotExist) {
			return containersCheck.fail(dir+" is no NodeManager's local directory", "set yarn.local_dirs, or HADOOP_CONF_DIR to the NodeManager's own")
		}
	}
	const remedy = "run as root or as the NodeManager's user, in its pid namespace"
	refs, err := containers.Find()
	if err != nil {
		return containersCheck.fail(err.Error(), remedy)
	}
	measured := 0
	for i, reading := range containers.Read(refs) {
		switch {
		case errors.Is(reading.Err, host.ErrNoProcess):
		case reading.Err != nil:
			return containersCheck.fail(reading.Err.Error(), remedy)
		case reading.Doubtful:
			return containersCheck.warn("no process is proven to belong to "+refs[i].ID+", so the guard would not kill it", remedy)
		default:
			measured++
		}
	}
	return containersCheck.ok("%d measured, through %s", measured, strings.Join(localDirs, ", "))
}

// checkNodeManager returns the node's id too, if it has learned it.
func checkNodeManager(ctx context.Context, access *yarn.Access, stated wire.Size) (id string, _ finding) {
	nm, err := access.NodeManager()
	var info yarn.NodeInfo
	if err == nil {
		info, err = nm.Info(ctx)
	}
	if err != nil {
		return "", nodeManagerCheck.fail(err.Error(), "start the NodeManager, or set yarn.nodemanager; on another kind of host, run `headroom doctor worker` or `headroom doctor gateway`")
	}
	baseline := stated
	if stated.Memory <= 0 || stated.VCores <= 0 {
		if baseline, err = nm.Baseline(ctx); errors.Is(err, yarn.ErrNotAllowed) && access.Site().SizesNodes() {
			baseline, err = access.Site().Baseline()
		}
	}
	if err != nil {
		return info.ID, nodeManagerCheck.fail("its baseline is unknown: "+err.Error(), "set node.baseline, with memory and vcores")
	}
	return info.ID, nodeManagerCheck.ok("%s runs Hadoop %s, with a baseline of %v", info.ID, info.Version, baseline)
}

func checkResizable(ctx context.Context, rm *yarn.ResourceManager, id string) finding {
	n, err := rm.Node(ctx, id)
	if err == nil {
		err = n.Resizable()
	}
	switch {
	case errors.Is(err, yarn.ErrCustomResources):
		return resizableCheck.fail(err.Error(), "run no agent on this node")
	case err != nil:
		return resizableCheck.fail(err.Error(), "check that the NodeManager is in service with this ResourceManager")
	}
	return resizableCheck.ok("the node is %s, with %v of %v allocated", n.State, n.Allocated, n.Capacity)
}
