package kube

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/temporal-dev/stack/process"
)

const (
	// NodeLabel holds a node's name, for a pod's node selector.
	NodeLabel = "kubernetes.io/hostname"

	syncInterval = 250 * time.Millisecond
)

const nodeManifest = `{"metadata": {"name": %[1]q, "labels": {%[2]q: %[1]q, "headroom.test/kubelet": "stand-in"}},
	"status": {"capacity": {"memory": "%[3]dMi", "cpu": "64", "ephemeral-storage": "64Gi", "pods": "110"},
		"conditions": [{"type": "Ready", "status": "True"}]}}`

// An Image stands in for a container image: it turns a container's arguments and
// environment into the program that its entrypoint would run.
type Image func(args []string, env map[string]string) (process.Spec, error)

// Node describes the node of a StandInKubelet.
type Node struct {
	Name   string
	Memory wire.MiB
	Images map[string]Image
}

// StandInKubelet is not a kubelet. It runs the first container of each pod on its node as a
// plain process, in a real memory cgroup with the container's limit, and reports the pod's
// status in a kubelet's words. All pods share this machine's files and its loopback address.
// There are no restarts, probes, hooks, cpu limits or DNS.
type StandInKubelet struct {
	server *Server
	node   Node
	stop   context.CancelFunc
	tasks  sync.WaitGroup

	mu      sync.Mutex
	workers []*podWorker
	errs    []error
}

// StartStandInKubelet registers a node, and runs its pods until Close. The context bounds
// only the start. It needs what process.NewCgroup does.
func (s *Server) StartStandInKubelet(ctx context.Context, node Node) (*StandInKubelet, error) {
	if _, err := s.call(ctx, http.MethodPost, "/api/v1/nodes", fmt.Sprintf(nodeManifest, node.Name, NodeLabel, node.Memory)); err != nil {
		return nil, err
	}
	// Admission taints a new node as not ready, and the controller that would lift that does not run.
	if _, err := s.call(ctx, http.MethodPatch, "/api/v1/nodes/"+node.Name, `{"spec": {"taints": null}}`); err != nil {
		return nil, err
	}
	k := &StandInKubelet{server: s, node: node}
	ctx, k.stop = context.WithCancel(context.WithoutCancel(ctx))
	k.tasks.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(syncInterval) {
			// A listing that fails is only late.
			if pods, err := s.Pods(ctx, "spec.nodeName="+node.Name); err == nil {
				k.sync(ctx, pods)
			}
		}
	})
	return k, nil
}

func (k *StandInKubelet) sync(ctx context.Context, pods []Pod) {
	k.mu.Lock()
	defer k.mu.Unlock()
	wanted := map[string]bool{}
	for _, pod := range pods {
		wanted[pod.Metadata.UID] = pod.Metadata.DeletionTimestamp == nil
		if !slices.ContainsFunc(k.workers, func(w *podWorker) bool { return w.pod.Metadata.UID == pod.Metadata.UID }) {
			k.admit(ctx, pod)
		}
	}
	for _, w := range k.workers {
		if !wanted[w.pod.Metadata.UID] {
			w.markDeleted()
		}
	}
}

func (k *StandInKubelet) admit(ctx context.Context, pod Pod) {
	w := newPodWorker(k, pod)
	k.workers = append(k.workers, w)
	k.tasks.Go(func() {
		if err := w.run(ctx); err != nil && !errors.Is(err, context.Canceled) {
			k.mu.Lock()
			defer k.mu.Unlock()
			k.errs = append(k.errs, fmt.Errorf("run pod %s: %w", pod.Metadata.Name, err))
		}
	})
}

// Pods returns every pod that has come to the node, as it came, oldest first.
func (k *StandInKubelet) Pods() (pods []Pod) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, w := range k.workers {
		pods = append(pods, w.pod)
	}
	return pods
}

// Evict ends a pod as a kubelet does when its node is short of a resource, such as memory or pids.
func (k *StandInKubelet) Evict(pod Pod, resource string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, w := range k.workers {
		if w.pod.Metadata.UID == pod.Metadata.UID {
			select {
			case w.evictions <- "The node was low on resource: " + resource + ". ":
			default: // It has been evicted before.
			}
		}
	}
}

// LogFile returns the file with a pod's stdout and stderr, which outlives the pod.
func (k *StandInKubelet) LogFile(pod Pod) string { return filepath.Join(k.dir(pod), "log") }

func (k *StandInKubelet) dir(pod Pod) string {
	return filepath.Join(k.server.dir, "pods", pod.Metadata.Namespace, pod.Metadata.Name)
}

// Close kills the pods' processes, removes their cgroups, and returns whatever kept a pod from running.
func (k *StandInKubelet) Close() error {
	k.stop()
	k.tasks.Wait()
	return errors.Join(k.errs...)
}
