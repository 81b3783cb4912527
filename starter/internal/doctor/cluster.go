package doctor

import (
	"context"
	"errors"
	"fmt"

	"github.com/headroom-scheduler/headroom/internal/config"
	"github.com/headroom-scheduler/headroom/internal/yarn"
)

const nameYARN = "set HADOOP_CONF_DIR, or yarn.resourcemanagers"

// checkCluster checks all that rests on Hadoop's files: YARN's daemons and, on a node, the kernel.
func checkCluster(ctx context.Context, cfg config.Config, r role) (findings []finding) {
	access, err := yarn.Open(cfg.YARN)
	if err != nil {
		return []finding{configCheck.fail(err.Error(), "check HADOOP_CONF_DIR, and the files that the config's yarn section names")}
	}
	var id string
	if r == node {
		var f finding
		id, f = checkNodeManager(ctx, access, cfg.Node.Baseline)
		findings = append(checkKernel(ctx, cfg, access), f)
	}

	if len(access.ResourceManagerURLs()) == 0 {
		return append(findings, unnamed(r, cfg.YARN))
	}
	rm, err := access.ResourceManager()
	var info yarn.ClusterInfo
	if err == nil {
		info, err = rm.Info(ctx)
	}
	if err != nil {
		findings = append(findings, resourceManagerCheck.fail(err.Error(), "check that it runs, and the config's yarn section"))
	} else {
		findings = append(findings, judgeVersion(info.Version))
		if id != "" {
			findings = append(findings, checkResizable(ctx, rm, id))
		}
		if r != gateway {
			findings = append(findings, checkCalculator(ctx, rm), checkRights(ctx, rm, r))
			findings = append(findings, checkQueues(ctx, rm, cfg)...)
		}
	}
	// Also after a failure, since a wrong clock is one cause of a refused login.
	if rm != nil {
		findings = append(findings, checkClock(ctx, "the ResourceManager", rm.Clock)...)
	}
	return findings
}

func unnamed(r role, settings config.YARN) finding {
	switch {
	case r == worker && settings.Kerberos.Keytab != "":
		return resourceManagerCheck.fail("none is named, and an address that an agent reports is shown no ticket", nameYARN)
	case r == worker:
		return resourceManagerCheck.warn("none is named, so the worker calls the addresses that agents report", nameYARN)
	case r == gateway:
		return resourceManagerCheck.warn("none is named, which matters only for jobs on YARN", nameYARN)
	}
	return resourceManagerCheck.fail("none is named", nameYARN)
}

func judgeVersion(version string) finding {
	if err := yarn.CheckVersion(version); err != nil {
		return resourceManagerCheck.fail(err.Error(), "upgrade Hadoop before you run an agent")
	}
	return resourceManagerCheck.ok("the active one runs Hadoop %s", version)
}

func checkCalculator(ctx context.Context, rm *yarn.ResourceManager) finding {
	scheduler, err := rm.Scheduler(ctx)
	switch {
	case errors.Is(err, yarn.ErrSchedulerStarting):
		return calculatorCheck.warn(err.Error(), "try again in ten seconds")
	case err != nil:
		return calculatorCheck.warn(err.Error()+"; agents take the calculator and the floor from their own files",
			"open /conf and /jmx to Headroom's user, or keep the nodes' copies of the scheduler's settings up to date")
	case scheduler.CountsVCores:
		return calculatorCheck.ok("the scheduler counts memory and vcores, and grants at most %v", scheduler.Maximum)
	}
	return calculatorCheck.ok("the scheduler ignores vcores, so CPU pressure acts through memory; it grants at most %v", scheduler.Maximum)
}

// checkRights does not try a resize, which YARN allows anyone who is not anonymous.
func checkRights(ctx context.Context, rm *yarn.ResourceManager, r role) finding {
	const grant = "call as a user in yarn.admin.acl, by yarn.user or yarn.kerberos"
	caller, err := rm.Caller(ctx)
	switch {
	case err != nil:
		return rightsCheck.fail(err.Error(), grant)
	case caller.Anonymous:
		return rightsCheck.fail("YARN takes Headroom for an anonymous caller, who may not resize", "turn on authentication in the ResourceManager's web server, and "+grant)
	case caller.Admin:
		return rightsCheck.ok("%s may resize nodes, and read and kill any application", caller.Name)
	case r == worker:
		return rightsCheck.ok("%s may resize nodes", caller.Name)
	}

	app, err := rm.OthersApplication(ctx, caller.Name)
	if err != nil {
		return rightsCheck.warn(fmt.Sprintf("%s is not named in yarn.admin.acl, and its rights could not be tried: %v", caller.Name, err), "run this again, or "+grant)
	} else if app == "" {
		return rightsCheck.warn(caller.Name+" is not named in yarn.admin.acl, and no other user's application was found to try its rights on",
			"run this again while one runs, or "+grant)
	}
	if _, err := rm.Application(ctx, app); err != nil {
		return rightsCheck.fail(fmt.Sprintf("%s cannot tell masters from other containers: %v", caller.Name, err), grant)
	}
	return rightsCheck.ok("%s may resize nodes, and can read another user's %s", caller.Name, app)
}
