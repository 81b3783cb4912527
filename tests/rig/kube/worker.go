package kube

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"github.com/headroom-scheduler/headroom/temporal-dev/stack/process"
)

const podIP = "127.0.0.1"

// A podWorker takes one pod from its start to its deletion.
type podWorker struct {
	kubelet     *StandInKubelet
	pod         Pod
	evictions   chan string // the message for the pod's status
	deleted     chan struct{}
	markDeleted func()
}

func newPodWorker(k *StandInKubelet, pod Pod) *podWorker {
	w := &podWorker{kubelet: k, pod: pod, evictions: make(chan string, 1), deleted: make(chan struct{})}
	w.markDeleted = sync.OnceFunc(func() { close(w.deleted) })
	return w
}

func (w *podWorker) run(ctx context.Context) error {
	if w.pod.Metadata.DeletionTimestamp == nil {
		if err := w.runContainer(ctx); err != nil {
			return err
		}
	}
	select {
	case <-ctx.Done():
		return nil
	case <-w.deleted:
		// The API server keeps a pod, and counts it against a quota, until its kubelet has let go.
		return w.tell(ctx, http.MethodDelete, "?gracePeriodSeconds=0", "")
	}
}

func (w *podWorker) runContainer(ctx context.Context) (err error) {
	container := w.pod.Spec.Containers[0]
	spec, err := w.prepare(ctx, container)
	if err != nil {
		return err
	}
	limit, err := container.memoryLimit()
	if err != nil {
		return err
	}
	if spec.Cgroup, err = process.NewCgroup("pod", limit); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, spec.Cgroup.Remove()) }()
	p, err := process.Start(spec)
	if err != nil {
		return err
	}
	defer p.Kill()

	life := span{StartedAt: time.Now()}
	state := containerStatus{Name: container.Name, Image: container.Image, Ready: true}
	state.State.Running = &life
	if err := w.report(ctx, PodStatus{Phase: "Running"}, state); err != nil {
		return err
	}

	status := PodStatus{Phase: "Failed"}
	select {
	case <-ctx.Done():
		return nil
	case <-p.Done():
	case <-w.deleted:
	case status.Message = <-w.evictions:
		status.Reason = "Evicted"
	}
	_ = p.Stop() // One that ignores SIGTERM is killed, which its exit code shows.
	life.FinishedAt = time.Now()

	end := exit{span: life, ExitCode: exitCode(p.Wait()), Reason: "Error"}
	kills, err := spec.Cgroup.OOMKills()
	switch {
	case err != nil:
		return err
	case kills > 0: // As with containerd on cgroup v1, the victim need not be the first process.
		end.Reason = "OOMKilled"
	case end.ExitCode == 0:
		end.Reason = "Completed"
	}
	if end.ExitCode == 0 && status.Reason == "" {
		status.Phase = "Succeeded"
	}
	state.Ready, state.State.Running, state.State.Terminated = false, nil, &end
	return w.report(ctx, status, state)
}

func exitCode(err error) int {
	var exit *exec.ExitError
	if !errors.As(err, &exit) {
		return 0
	}
	if status, ok := exit.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return exit.ExitCode()
}

func (w *podWorker) report(ctx context.Context, status PodStatus, container containerStatus) error {
	ready := Condition{Type: "Ready", Status: "False"}
	if container.Ready {
		ready.Status = "True"
	}
	status.PodIP, status.ContainerStatuses = podIP, []containerStatus{container}
	status.Conditions = []Condition{{Type: "PodScheduled", Status: "True"}, ready}
	patch, err := json.Marshal(map[string]PodStatus{"status": status})
	if err != nil {
		return err
	}
	return w.tell(ctx, http.MethodPatch, "/status", string(patch))
}

// tell calls the API about the pod, which may be gone.
func (w *podWorker) tell(ctx context.Context, method, suffix, body string) error {
	if _, err := w.kubelet.server.call(ctx, method, w.pod.path()+suffix, body); !errors.Is(err, ErrNotFound) {
		return err
	}
	return nil
}
