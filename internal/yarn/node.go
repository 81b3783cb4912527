package yarn

import (
	"errors"
	"fmt"
	"strings"

	"github.com/headroom-scheduler/headroom/internal/wire"
)

// Why a node cannot be read or resized.
var (
	ErrUnknownNode     = errors.New("the ResourceManager does not know the node")
	ErrNodeGone        = errors.New("the node has left the cluster")
	ErrDecommissioning = errors.New("the node is decommissioning")
	ErrCustomResources = errors.New("the node has custom resources")
)

// NodeState is the ResourceManager's view of a node.
type NodeState string

// The states of a node.
const (
	New             NodeState = "NEW"
	Running         NodeState = "RUNNING"
	Unhealthy       NodeState = "UNHEALTHY"
	Decommissioning NodeState = "DECOMMISSIONING"
	Decommissioned  NodeState = "DECOMMISSIONED"
	Lost            NodeState = "LOST"
	Rebooted        NodeState = "REBOOTED"
	Shutdown        NodeState = "SHUTDOWN"
)

// Gone reports whether the node has left the cluster. It can only come back by
// registering again, at its configured size.
func (s NodeState) Gone() bool {
	return s == Lost || s == Shutdown || s == Decommissioned || s == Rebooted
}

// Node is a NodeManager as the ResourceManager sees it.
type Node struct {
	ID          string // host:port; the port usually changes when the NodeManager restarts
	Host        string
	HTTPAddress string // host:port of the NodeManager's web server
	State       NodeState
	// Capacity is the size now. Allocated exceeds it after a shrink, and in vcores
	// whenever the scheduler ignores them. Neither means anything once the node is gone.
	Capacity, Allocated wire.Size
	Containers          int
	CustomResources     []string // those that the node has some of, such as yarn.io/gpu
}

// Resizable returns nil, or the reason why resizing the node would do harm:
// ErrNodeGone, ErrDecommissioning or ErrCustomResources.
func (n Node) Resizable() error {
	switch {
	case n.State.Gone():
		return fmt.Errorf("%w: it is %s", ErrNodeGone, n.State)
	case n.State == Decommissioning:
		return fmt.Errorf("%w: YARN holds it at its allocation, and a smaller size would kill containers", ErrDecommissioning)
	case len(n.CustomResources) > 0:
		return fmt.Errorf("%w (%s), which a resize would drop; do not run Headroom on it",
			ErrCustomResources, strings.Join(n.CustomResources, ", "))
	}
	return nil
}

// nodeReply is the ResourceManager's NodeInfo.
type nodeReply struct {
	ID              string    `json:"id"`
	Host            string    `json:"nodeHostName"`
	HTTPAddress     string    `json:"nodeHTTPAddress"`
	State           NodeState `json:"state"`
	Containers      number    `json:"numContainers"`
	UsedMemory      number    `json:"usedMemoryMB"`
	UsedVCores      number    `json:"usedVirtualCores"`
	AvailableMemory number    `json:"availMemoryMB"`
	AvailableVCores number    `json:"availableVirtualCores"`
	Total           struct {
		Memory number `json:"memory"`
		VCores number `json:"vCores"`
		All    struct {
			Resources list[struct {
				Name  string `json:"name"`
				Value number `json:"value"`
			}] `json:"resourceInformation"`
		} `json:"resourceInformations"`
	} `json:"totalResource"`
}

func (r nodeReply) node() (Node, error) {
	if r.ID == "" || r.State == "" {
		return Node{}, errors.New("the reply lacks the node's id or state")
	}
	capacity, hasCapacity := sizeOf(r.Total.Memory, r.Total.VCores)
	allocated, hasAllocated := sizeOf(r.UsedMemory, r.UsedVCores)
	if !r.State.Gone() && (!hasCapacity || !hasAllocated) {
		return Node{}, fmt.Errorf("the reply lacks the size or the allocation of %s", r.ID)
	}
	node := Node{
		ID: r.ID, Host: r.Host, HTTPAddress: r.HTTPAddress, State: r.State,
		Capacity: capacity, Allocated: allocated, Containers: int(r.Containers.value),
	}
	for _, resource := range r.Total.All.Resources {
		// Every node lists every type that the cluster knows, with 0 for those that it lacks.
		if resource.Name != "memory-mb" && resource.Name != "vcores" && resource.Value.value != 0 {
			node.CustomResources = append(node.CustomResources, resource.Name)
		}
	}
	return node, nil
}
