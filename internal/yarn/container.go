package yarn

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/headroom-scheduler/headroom/internal/wire"
)

// Container is one of a NodeManager's containers.
type Container struct {
	ID      string
	App     string
	State   ContainerState
	Request wire.Size
}

// ContainerState is the NodeManager's name for a stage of a container's life.
// A container that is neither Running nor Starting is paused or being killed,
// and may still hold memory.
type ContainerState string

// Running reports whether the container has been launched and is not yet ending.
func (s ContainerState) Running() bool { return s == "RUNNING" }

// Starting reports whether the container is granted but its process is still to come.
func (s ContainerState) Starting() bool {
	switch s {
	case "NEW", "LOCALIZING", "SCHEDULED", "RELAUNCHING":
		return true
	}
	return false
}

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
}

func decodeContainers(body []byte) ([]Container, error) {
	replies, err := containerReplies(body)
	if err != nil {
		return nil, err
	}
	containers := make([]Container, 0, len(replies))
	for _, r := range replies {
		if r.State.finished() {
			continue
		}
		app, isID := appOf(r.ID)
		request, hasRequest := sizeOf(r.Memory, r.VCores)
		if !isID || !hasRequest || r.State == "" {
			return nil, fmt.Errorf("the reply lacks the id, state or request of container %q", excerpt([]byte(r.ID)))
		}
		containers = append(containers, Container{r.ID, app, r.State, request})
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

// appOf reads container_[e<epoch>_]<cluster>_<app>_<attempt>_<n>. Ids end up in
// file paths, so it accepts nothing but that form.
func appOf(containerID string) (string, bool) {
	rest, ok := strings.CutPrefix(containerID, "container_")
	if !ok {
		return "", false
	}
	rest, hasEpoch := strings.CutPrefix(rest, "e")
	if strings.Trim(rest, "0123456789_") != "" {
		return "", false
	}
	parts := strings.Split(rest, "_")
	if hasEpoch {
		parts = parts[1:]
	}
	if len(parts) != 4 {
		return "", false
	}
	return "application_" + parts[0] + "_" + parts[1], true
}
