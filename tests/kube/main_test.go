// Package kube tests the plugin on Spark on Kubernetes. The drivers, the executors, the
// API server, the scheduler, the quotas and the kernel's OOM kills are real. The kubelet
// and the image are stand-ins. HEADROOM_SPARK_VERSION chooses the Spark.
package kube

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/headroom-scheduler/headroom/temporal-dev/stack/process"
	"github.com/headroom-scheduler/headroom/tests/prereq"
	"github.com/headroom-scheduler/headroom/tests/rig/kube"
	"github.com/headroom-scheduler/headroom/tests/rig/spark"
	"github.com/headroom-scheduler/headroom/tests/stack"
)

func TestMain(m *testing.M) {
	stack.Isolate()
	os.Exit(m.Run())
}

// cluster is a control plane that the jobs of one test share.
type cluster struct {
	*kube.Server
	dist   *spark.Distribution
	plugin string
}

func startCluster(t *testing.T) cluster {
	t.Helper()
	prereq.Spark(t)
	prereq.Programs(t, slices.Concat(kube.Programs, kube.ControllerPrograms)...)
	probe, err := process.NewCgroup("probe", 1)
	if err != nil {
		prereq.Missing(t, "a memory cgroup of its own ("+err.Error()+")")
	}
	stack.Check(t, probe.Remove())

	c := cluster{
		dist:   stack.Must(spark.Fetch(t.Context(), spark.Version(), t.Output()))(t),
		plugin: stack.Must(spark.Plugin(t.Context()))(t),
		Server: stack.Must(kube.Start(t.Context(), plainDir(t)))(t),
	}
	t.Cleanup(c.Close)
	stack.Check(t, c.StartControllers(t.Context()))
	return c
}

// plainDir is t.TempDir without the test's name, since Spark splits a path at its commas.
// A test that fails leaves it.
func plainDir(t *testing.T) string {
	t.Helper()
	dir := stack.Must(os.MkdirTemp("", "spark-kube"))(t)
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("logs are in %s", dir)
		} else {
			stack.Check(t, os.RemoveAll(dir))
		}
	})
	return dir
}

func expect[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func expectText(t *testing.T, what, text, want string) {
	t.Helper()
	if !strings.Contains(text, want) {
		t.Errorf("%s lacks %q: %.1000s", what, want, text)
	}
}
