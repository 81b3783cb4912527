package cache

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/redis/go-redis/v9"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/fleetwire"
)

func restraintKey(cluster string) string { return key("restraint", wire.Node{Cluster: cluster}) }

// Announce leaves the fleet's restraint where each agent's Publish finds it. Asking Temporal
// that often would cost it more than all else that agents do.
func (c *Cache) Announce(ctx context.Context, cluster string, fleetLimits fleetwire.Limits) error {
	encoded, err := json.Marshal(fleetLimits)
	if err != nil {
		return fmt.Errorf("encode the restraint of %s: %w", cluster, err)
	}
	return c.pipeline(ctx, "write to", func(ctx context.Context, pipe redis.Pipeliner) {
		pipe.Set(ctx, restraintKey(cluster), encoded, LivenessTTL)
	})
}

// announced is the restraint that an MGET found, or nil.
func announced(reply *redis.SliceCmd) (fleetLimits *fleetwire.Limits) {
	if text, ok := reply.Val()[0].(string); !ok || json.Unmarshal([]byte(text), &fleetLimits) != nil {
		return nil
	}
	return fleetLimits
}
