package kube

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/headroom-scheduler/headroom/internal/wire"
)

// Pod has the fields of Kubernetes' own that the stand-in kubelet and the tests use.
type Pod struct {
	Metadata struct {
		Name, Namespace, UID string
		Labels               map[string]string
		DeletionTimestamp    *time.Time
	}
	Spec struct {
		Containers []Container
		Volumes    []struct {
			Name      string
			ConfigMap *struct{ Name string }
		}
	}
	Status PodStatus
}

// Container is one of a pod's.
type Container struct {
	Name, Image string
	Args        []string
	Env         []struct {
		Name, Value string
		ValueFrom   struct{ FieldRef struct{ FieldPath string } }
	}
	Resources    struct{ Requests, Limits map[string]string }
	VolumeMounts []struct{ Name, MountPath string }
}

// PodStatus is what the scheduler and a kubelet say of a pod.
type PodStatus struct {
	Phase             string            `json:"phase"`
	Reason            string            `json:"reason,omitempty"`
	Message           string            `json:"message,omitempty"`
	PodIP             string            `json:"podIP,omitempty"`
	Conditions        []Condition       `json:"conditions"`
	ContainerStatuses []containerStatus `json:"containerStatuses,omitempty"`
}

// Condition is one such as PodScheduled or Ready.
type Condition struct {
	Type    string `json:"type"`
	Status  string `json:"status"`
	Message string `json:"message,omitempty"`
}

type containerStatus struct {
	Name  string `json:"name"`
	Image string `json:"image"`
	Ready bool   `json:"ready"`
	// A merge patch replaces the whole list, so the former state goes with it.
	State struct {
		Running    *span `json:"running,omitempty"`
		Terminated *exit `json:"terminated,omitempty"`
	} `json:"state"`
}

type span struct {
	StartedAt  time.Time `json:"startedAt"`
	FinishedAt time.Time `json:"finishedAt,omitzero"`
}

type exit struct {
	span
	ExitCode int    `json:"exitCode"`
	Reason   string `json:"reason"`
	Message  string `json:"message,omitempty"`
}

// Pods lists the pods of all namespaces that match a field selector, such as metadata.namespace=jobs.
func (s *Server) Pods(ctx context.Context, fields string) ([]Pod, error) {
	var list struct{ Items []Pod }
	err := s.Get(ctx, "/api/v1/pods?fieldSelector="+fields, &list)
	return list.Items, err
}

func (p Pod) path() string {
	return "/api/v1/namespaces/" + p.Metadata.Namespace + "/pods/" + p.Metadata.Name
}

func (c Container) memoryLimit() (wire.MiB, error) {
	limit := c.Resources.Limits["memory"]
	for suffix, unit := range map[string]wire.MiB{"Mi": 1, "Gi": wire.GiB} {
		if digits, found := strings.CutSuffix(limit, suffix); found {
			amount, err := strconv.Atoi(digits)
			return wire.MiB(amount) * unit, err
		}
	}
	return 0, fmt.Errorf("the memory limit is %q, and the stand-in kubelet takes only whole Mi or Gi", limit)
}
