package cache

import (
	"context"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/headroom-scheduler/headroom/internal/wire"
)

// IsLivenessKey reports whether a key shows that an agent runs.
func IsLivenessKey(key string) bool {
	parts := strings.Split(key, ":")
	return len(parts) == 5 && parts[3] == "alive"
}

// Forget removes all of a node's keys.
func (c *Cache) Forget(ctx context.Context, node wire.Node) error {
	return c.pipeline(ctx, "write to", func(ctx context.Context, pipe redis.Pipeliner) {
		pipe.Del(ctx, key("alive", node), key("samples", node))
	})
}
