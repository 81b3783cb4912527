package yarn

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/headroom-scheduler/headroom/internal/wire"
)

// NodeManager is a client of one NodeManager.
type NodeManager struct{ daemon daemon }

func (a *Access) nodeManager(url, withheld string) (*NodeManager, error) {
	d, err := a.daemon(url, withheld)
	if err != nil {
		return nil, fmt.Errorf("address of the NodeManager: %w", err)
	}
	return &NodeManager{d}, nil
}

// NodeInfo is a NodeManager's view of itself.
type NodeInfo struct {
	ID        string // what the ResourceManager calls the node
	StartedAt time.Time
	Capacity  wire.Size // follows a resize, one heartbeat behind; it is not the baseline
	Version   string
}

// Info reads the NodeManager's view of itself.
func (nm *NodeManager) Info(ctx context.Context) (_ NodeInfo, err error) {
	defer annotate(&err, "ask the NodeManager about itself")
	reply, err := get[struct {
		ID        string `json:"id"`
		StartedAt number `json:"nmStartupTime"`
		Version   string `json:"nodeManagerVersion"`
		// Despite their names, these two are the capacity.
		Memory number `json:"totalPmemAllocatedContainersMB"`
		VCores number `json:"totalVCoresAllocatedContainers"`
	}](ctx, nm.daemon.do, request{path: "/ws/v1/node/info"}, "nodeInfo")
	if err != nil {
		return NodeInfo{}, err
	}
	capacity, ok := sizeOf(reply.Memory, reply.VCores)
	if !ok || reply.ID == "" || !reply.StartedAt.present {
		return NodeInfo{}, errors.New("the reply lacks the node's id, start time or size")
	}
	return NodeInfo{reply.ID, time.UnixMilli(reply.StartedAt.value).UTC(), capacity, reply.Version}, nil
}

// Baseline returns the size with which the running NodeManager started, which no
// resize changes. It fails with ErrBaselineDetected when the configuration does
// not decide that size, and where /conf is not open to the user.
func (nm *NodeManager) Baseline(ctx context.Context) (_ wire.Size, err error) {
	defer annotate(&err, "ask the NodeManager for its configured size")
	return nm.daemon.settings(ctx).baseline()
}

// Containers lists the containers that have not finished.
func (nm *NodeManager) Containers(ctx context.Context) (_ []Container, err error) {
	defer annotate(&err, "list the NodeManager's containers")
	body, err := nm.daemon.do(ctx, request{path: "/ws/v1/node/containers", limit: maxContainerList})
	if err != nil {
		return nil, err
	}
	return decodeContainers(body)
}
