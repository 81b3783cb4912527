package cache

import (
	"context"
	"slices"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/headroom-scheduler/headroom/internal/wire"
)

// Keys returns all the keys of a cluster, in any release's format.
func (c *Cache) Keys(ctx context.Context, cluster string) (keys []string, _ error) {
	// wire.CheckName keeps patterns and colons out of the cluster's name.
	pattern := "headroom:v[0-9]:" + cluster + ":*"
	for cursor := uint64(0); ; {
		var scan *redis.ScanCmd
		err := c.pipeline(ctx, "read from", func(ctx context.Context, pipe redis.Pipeliner) { scan = pipe.Scan(ctx, cursor, pattern, batchSize) })
		if err != nil {
			return nil, err
		}
		var page []string
		page, cursor = scan.Val()
		if keys = append(keys, page...); cursor == 0 {
			slices.Sort(keys)
			return slices.Compact(keys), nil // a scan may return a key twice
		}
	}
}

// Remove removes keys.
func (c *Cache) Remove(ctx context.Context, keys []string) error {
	for batch := range slices.Chunk(keys, batchSize) {
		if err := c.pipeline(ctx, "write to", func(ctx context.Context, pipe redis.Pipeliner) { pipe.Del(ctx, batch...) }); err != nil {
			return err
		}
	}
	return nil
}

// IsLivenessKey reports whether a key shows that an agent runs.
func IsLivenessKey(key string) bool {
	parts := strings.Split(key, ":")
	return len(parts) == 5 && parts[3] == "alive"
}

// Forget removes all of a node's keys.
func (c *Cache) Forget(ctx context.Context, node wire.Node) error {
	return c.Remove(ctx, []string{key("alive", node), key("samples", node)})
}
