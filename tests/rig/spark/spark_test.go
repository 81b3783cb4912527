package spark

import (
	"context"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/procfs"

	"github.com/headroom-scheduler/headroom/temporal-dev/stack/process"
	"github.com/headroom-scheduler/headroom/tests/prereq"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAVersionMustBeOne(t *testing.T) {
	_, err := Fetch(t.Context(), "../3.5", nil)
	if err == nil || !strings.Contains(err.Error(), "../3.5: that is not a version") {
		t.Errorf("got %v", err)
	}
}

func TestStandaloneStaysOnLoopbackAndLeavesNothing(t *testing.T) {
	prereq.Spark(t)
	dist, err := Fetch(t.Context(), "", t.Output())
	check(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	cluster, err := dist.StartStandalone(ctx, StandaloneOptions{Dir: t.TempDir(), ShuffleService: true})
	check(t, err)
	defer cluster.Close()
	command, err := dist.Command(ctx, Submission{Dir: t.TempDir(), Cluster: cluster, Workload: Workload{Kind: AwaitKill, Attempts: 1}})
	check(t, err)
	run, err := command.Start()
	check(t, err)
	defer run.Kill()
	check(t, run.Await(ctx, "a task waits", func() bool { return len(run.WaitingAttempts()) == 1 }))
	executor := run.WaitingAttempts()[0].PID

	pids := []int{executor, run.launcher.PID()}
	for _, daemon := range cluster.daemons {
		pids = append(pids, daemon.PID())
	}
	for _, pid := range pids {
		addresses, err := process.Listeners(pid)
		check(t, err)
		if len(addresses) == 0 || slices.ContainsFunc(addresses, func(a netip.AddrPort) bool { return !a.Addr().IsLoopback() }) {
			t.Errorf("process %d listens on %v", pid, addresses)
		}
	}

	cluster.Close()
	for runs(executor) {
		check(t, ctx.Err())
		time.Sleep(50 * time.Millisecond)
	}
}

// runs is false for a zombie too, since an orphan may wait long to be reaped.
func runs(pid int) bool {
	proc, err := procfs.NewProc(pid)
	if err != nil {
		return false
	}
	stat, err := proc.Stat()
	return err == nil && stat.State != "Z"
}
