package cache

import (
	"context"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"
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

// Clock returns the server's time.
func (c *Cache) Clock(ctx context.Context) (time.Time, error) {
	var now *redis.TimeCmd
	if err := c.pipeline(ctx, "read the time of", func(ctx context.Context, pipe redis.Pipeliner) { now = pipe.Time(ctx) }); err != nil {
		return time.Time{}, err
	}
	return now.Val(), nil
}
