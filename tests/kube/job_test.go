package kube

import (
	"context"
	"crypto/rand"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/tests/rig/kube"
	"github.com/headroom-scheduler/headroom/tests/rig/spark"
	"github.com/headroom-scheduler/headroom/tests/stack"
)

const (
	// jobTimeout is how long a job may take on a busy machine.
	jobTimeout = 8 * time.Minute
	roomyNode  = 16 * wire.GiB

	profileLabel = "spark-exec-resourceprofile-id"
)

type conf = map[string]string

// job is a Spark job with the plugin, in a namespace and on a node of its own.
type job struct {
	cluster
	*spark.Kubernetes
	*spark.Run
	t        *testing.T
	ctx      context.Context
	workload spark.Workload
}

// newJob makes a job's place, and lets it run beside the test's other jobs.
func (c cluster) newJob(t *testing.T, node wire.MiB) *job {
	t.Helper()
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), jobTimeout)
	t.Cleanup(cancel)
	place := stack.Must(c.dist.StartKubernetes(ctx, c.Server, "job-"+strings.ToLower(rand.Text()[:8]), node))(t)
	t.Cleanup(func() { stack.Check(t, place.Kubelet.Close()) })
	return &job{cluster: c, Kubernetes: place, t: t, ctx: ctx}
}

func (j *job) submit(s spark.Submission) {
	j.t.Helper()
	s.Dir, s.Cluster, j.workload = plainDir(j.t), j.Kubernetes, s.Workload
	if s.Plugin == "" {
		s.Plugin = j.plugin
	}
	j.Run = stack.Must(stack.Must(j.dist.Command(j.ctx, s))(j.t).Start())(j.t)
	j.t.Cleanup(j.Kill)
}

func (j *job) await(what string, holds func() bool) {
	j.t.Helper()
	stack.Check(j.t, j.Await(j.ctx, what, holds))
}

// waitingPod waits for an attempt of an spark.AwaitKill job, and returns its pod.
func (j *job) waitingPod(attempt int) kube.Pod {
	j.t.Helper()
	j.await("the task waits to be killed", func() bool { return len(j.WaitingAttempts()) > attempt })
	return j.pod("spark-exec-id", j.WaitingAttempts()[attempt].Executor)
}

// pod returns the first that came to the node with a label.
func (j *job) pod(label, value string) kube.Pod {
	j.t.Helper()
	pods := j.Kubelet.Pods()
	i := slices.IndexFunc(pods, func(pod kube.Pod) bool { return pod.Metadata.Labels[label] == value })
	if i < 0 {
		j.t.Fatalf("no pod with %s=%s came to the node", label, value)
	}
	return pods[i]
}

// expectResources checks the first pod of a resource profile.
func (j *job) expectResources(profile string, requests, limits conf) {
	j.t.Helper()
	resources := j.pod(profileLabel, profile).Spec.Containers[0].Resources
	expect(j.t, "the requests of profile "+profile, resources.Requests, requests)
	expect(j.t, "the limits of profile "+profile, resources.Limits, limits)
}

func (j *job) expectPluginIn(executor kube.Pod) {
	j.t.Helper()
	log := stack.Must(os.ReadFile(j.Kubelet.LogFile(executor)))(j.t)
	expectText(j.t, "the executor's log", string(log), "Initialized executor component for plugin "+spark.PluginClass)
}

func (j *job) kubectl(stdin string, args ...string) {
	j.t.Helper()
	stack.Must(j.Kubectl(j.ctx, stdin, append([]string{"--namespace", j.Namespace}, args...)...))(j.t)
}

// succeeds waits for the job to give its answer after these moves of the plugin, each
// "climbs to RUNG after SIGNATURE" or "stays at RUNG: REASON".
func (j *job) succeeds(moves ...string) spark.Events {
	j.t.Helper()
	result := stack.Must(j.Wait(j.ctx))(j.t)
	events := stack.Must(j.Events())(j.t)
	expect(j.t, "the plugin's status", events.Statuses, []spark.PluginStatus{{Version: 1, State: "installed", LargerExecutors: true}})
	var made []string
	for _, climb := range events.Escalations {
		made = append(made, "climbs to "+climb.Rung+" after "+climb.Signature)
	}
	for _, stay := range events.Standstills {
		made = append(made, "stays at "+stay.Rung+": "+stay.Reason)
	}
	expect(j.t, "the moves", made, moves)
	if result.Status != 0 || result.Answer != j.workload.Answer() {
		j.t.Errorf("the job exited %d with the answer %d, want 0 and %d", result.Status, result.Answer, j.workload.Answer())
	}
	if j.t.Failed() {
		j.t.FailNow()
	}
	return events
}
