// Package cache keeps recent metrics and liveness keys in Redis. All of it is
// capped, expiring and expendable: nothing that must last is stored here.
package cache

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
	"github.com/headroom-scheduler/headroom/internal/wire/fleetwire"
	"github.com/headroom-scheduler/headroom/internal/wire/policywire"
)

const (
	// LivenessTTL is how long a node's view outlives its agent.
	LivenessTTL = 30 * time.Second
	// MaxSamples is about how many samples are kept of each node: ten minutes' worth.
	MaxSamples = 600

	samplesTTL = time.Hour
	timeout    = 2 * time.Second
	batchSize  = 1000
)

// ErrNotConfigured is the answer of a cache that was opened without a URL.
var ErrNotConfigured = errors.New("no Redis is configured")

// View is a node as its agent last saw it. Its key is also the node's liveness key.
type View struct {
	Time    time.Time            `json:"time"`
	Mode    policywire.Mode      `json:"mode"`
	Class   string               `json:"class,omitempty"`
	Reading capacitywire.Reading `json:"reading"`
}

// Cache is a client of one Redis. It connects when it is first used.
type Cache struct {
	redis *redis.Client
	// name is for errors, and has no password in it.
	name string
}

// Close closes the connections.
func (c *Cache) Close() error {
	if c.redis == nil {
		return nil
	}
	return c.redis.Close()
}

// key has the format's version in it, so a release that changes the format starts afresh.
func key(kind string, node wire.Node) string {
	return "headroom:v1:" + node.Cluster + ":" + kind + ":" + node.Host
}

func (c *Cache) pipeline(ctx context.Context, doing string, fill func(context.Context, redis.Pipeliner)) error {
	if c.redis == nil {
		return ErrNotConfigured
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	pipe := c.redis.Pipeline()
	fill(ctx, pipe)
	if _, err := pipe.Exec(ctx); err != nil {
		return fmt.Errorf("%s %s: %w", doing, c.name, explain(err))
	}
	return nil
}

// Publish appends a node's samples and, if there is a view, renews its liveness key.
// It returns the fleet's limits, if a worker has stored them lately.
func (c *Cache) Publish(ctx context.Context, node wire.Node, samples []Sample, view *View) (*fleetwire.Limits, error) {
	encoded, err := json.Marshal(view)
	if err != nil {
		return nil, fmt.Errorf("encode the view of %v: %w", node, err)
	}
	var fleetLimits *redis.SliceCmd
	err = c.pipeline(ctx, "write to", func(ctx context.Context, pipe redis.Pipeliner) {
		fleetLimits = pipe.MGet(ctx, limitsKey(node.Cluster))
		stream := key("samples", node)
		for _, s := range samples {
			pipe.XAdd(ctx, &redis.XAddArgs{Stream: stream, MaxLen: MaxSamples, Approx: true, Values: s.fields()})
		}
		pipe.Expire(ctx, stream, samplesTTL)
		if view != nil {
			pipe.Set(ctx, key("alive", node), encoded, LivenessTTL)
		}
	})
	if err != nil {
		return nil, err
	}
	return decodeLimits(fleetLimits), nil
}

// Withdraw removes a node's liveness key.
func (c *Cache) Withdraw(ctx context.Context, node wire.Node) error {
	return c.pipeline(ctx, "write to", func(ctx context.Context, pipe redis.Pipeliner) { pipe.Del(ctx, key("alive", node)) })
}

// Views returns the view of each node that has a readable liveness key.
func (c *Cache) Views(ctx context.Context, nodes []wire.Node) (map[wire.Node]View, error) {
	var batches []*redis.SliceCmd
	err := c.pipeline(ctx, "read from", func(ctx context.Context, pipe redis.Pipeliner) {
		for batch := range slices.Chunk(nodes, batchSize) {
			keys := make([]string, len(batch))
			for i, node := range batch {
				keys[i] = key("alive", node)
			}
			batches = append(batches, pipe.MGet(ctx, keys...))
		}
	})
	if err != nil {
		return nil, err
	}
	views := map[wire.Node]View{}
	for b, batch := range batches {
		for i, value := range batch.Val() {
			var view View
			if text, ok := value.(string); ok && json.Unmarshal([]byte(text), &view) == nil {
				views[nodes[b*batchSize+i]] = view
			}
		}
	}
	return views, nil
}

// Clock returns the server's time.
func (c *Cache) Clock(ctx context.Context) (time.Time, error) {
	var now *redis.TimeCmd
	if err := c.pipeline(ctx, "read the time of", func(ctx context.Context, pipe redis.Pipeliner) { now = pipe.Time(ctx) }); err != nil {
		return time.Time{}, err
	}
	return now.Val(), nil
}
