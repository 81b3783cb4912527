package yarn

import (
	"encoding/json"
	"fmt"

	"github.com/headroom-scheduler/headroom/internal/wire"
)

// Container is one of a NodeManager's containers.
type Container struct {
	ID      string
	App     string
	State   ContainerState
	Request wire.Size
	// Opportunistic containers go before all others when YARN preempts.
	Opportunistic bool
}

// ContainerState is the NodeManager's name for a stage of a container's life.
// A container that is not Running is starting, paused or being killed, and may hold memory.
type ContainerState string

// Running reports whether the container has been launched and is not yet ending.
func (s ContainerState) Running() bool { return s == "RUNNING" }

// finished containers have no process, but stay listed until the ResourceManager
// has heard of them.
func (s ContainerState) finished() bool {
	switch s {
	case "LOCALIZATION_FAILED", "EXITED_WITH_SUCCESS", "EXITED_WITH_FAILURE",
		"CONTAINER_CLEANEDUP_AFTER_KILL", "CONTAINER_RESOURCES_CLEANINGUP", "DONE":
		return true
	}
	return false
}

// containerReply is the NodeManager's ContainerInfo.
type containerReply struct {
	ID     string         `json:"id"`
	State  ContainerState `json:"state"`
	Memory number         `json:"totalMemoryNeededMB"`
	VCores number         `json:"totalVCoresNeeded"`
	Type   string         `json:"executionType"`
}

// appendUnfinished adds the container to a list, unless it has finished.
func (r containerReply) appendUnfinished(containers []Container) ([]Container, error) {
	if r.State.finished() {
		return containers, nil
	}
	id, isID := wire.ParseContainerID(r.ID)
	request, hasRequest := sizeOf(r.Memory, r.VCores)
	if !isID || !hasRequest || r.State == "" {
		return nil, fmt.Errorf("the reply lacks the id, state or request of container %q", excerpt([]byte(r.ID)))
	}
	return append(containers, Container{r.ID, id.App, r.State, request, r.Type == "OPPORTUNISTIC"}), nil
}

func decodeContainers(body []byte) ([]Container, error) {
	replies, err := containerReplies(body)
	if err != nil {
		return nil, err
	}
	containers := make([]Container, 0, len(replies))
	for _, reply := range replies {
		if containers, err = reply.appendUnfinished(containers); err != nil {
			return nil, err
		}
	}
	return containers, nil
}

// containerReplies decodes the shape of a busy node directly. The lenient path
// scans a reply several times, and this one is polled for as long as an agent runs.
func containerReplies(body []byte) ([]containerReply, error) {
	var usual struct {
		Containers struct{ Container []containerReply }
	}
	if json.Unmarshal(body, &usual) == nil && len(usual.Containers.Container) > 0 {
		return usual.Containers.Container, nil
	}
	reply, err := decode[struct{ Container list[containerReply] }](body, "containers")
	return reply.Container, err
}
