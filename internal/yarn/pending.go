package yarn

import (
	"context"
	"errors"
	"fmt"

	"github.com/headroom-scheduler/headroom/internal/wire"
)

// Pending returns what applications have asked for and not yet been given, in all queues.
func (rm *ResourceManager) Pending(ctx context.Context) (wire.Size, error) {
	body, err := rm.do(ctx, request{path: "/ws/v1/cluster/metrics"})
	if err != nil {
		return wire.Size{}, fmt.Errorf("read the pending demand: %w", err)
	}
	reply, err := decode[struct {
		Memory number `json:"pendingMB"`
		VCores number `json:"pendingVirtualCores"`
	}](body, "clusterMetrics")
	if err != nil {
		return wire.Size{}, fmt.Errorf("read the pending demand: %w", err)
	}
	pending, known := sizeOf(reply.Memory, reply.VCores)
	if !known {
		return wire.Size{}, errors.New("read the pending demand: the reply lacks pendingMB or pendingVirtualCores")
	}
	return pending, nil
}
