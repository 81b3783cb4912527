package cache

import (
	"context"
	"encoding/binary"
	"math"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/headroom-scheduler/headroom/internal/policy/forecast"
	"github.com/headroom-scheduler/headroom/internal/wire"
)

const (
	// MaxProfiles is how many profiles a cluster keeps. Those that have gone longest without a new history are dropped.
	MaxProfiles = 10_000
	// profileTTL lets a monthly job find its last run.
	profileTTL = 35 * 24 * time.Hour
)

func profileKey(cluster, profile string) string {
	return key("profile", wire.Node{Cluster: cluster, Host: profile})
}

// AddHistories puts usage histories at the front of their profiles, and drops the oldest.
func (c *Cache) AddHistories(ctx context.Context, cluster string, histories map[string][]forecast.UsageHistory) error {
	index := key("profiles", wire.Node{Cluster: cluster})
	var surplus *redis.StringSliceCmd
	err := c.pipeline(ctx, "write to", func(ctx context.Context, pipe redis.Pipeliner) {
		for profile, added := range histories {
			list := profileKey(cluster, profile)
			for _, history := range added {
				pipe.LPush(ctx, list, encodeHistory(history))
			}
			pipe.LTrim(ctx, list, 0, forecast.MaxHistories-1)
			pipe.Expire(ctx, list, profileTTL)
			pipe.ZAdd(ctx, index, redis.Z{Score: float64(time.Now().UnixMilli()), Member: profile})
		}
		pipe.Expire(ctx, index, profileTTL)
		surplus = pipe.ZRange(ctx, index, 0, -MaxProfiles-1)
	})
	if err != nil || len(surplus.Val()) == 0 {
		return err
	}
	return c.pipeline(ctx, "write to", func(ctx context.Context, pipe redis.Pipeliner) {
		for _, profile := range surplus.Val() {
			pipe.Del(ctx, profileKey(cluster, profile))
			pipe.ZRem(ctx, index, profile)
		}
	})
}

// Histories returns the usage histories of some profiles, newest first, without any that cannot be read.
func (c *Cache) Histories(ctx context.Context, cluster string, profiles []string) (map[string][]forecast.UsageHistory, error) {
	lists := map[string]*redis.StringSliceCmd{}
	err := c.pipeline(ctx, "read from", func(ctx context.Context, pipe redis.Pipeliner) {
		for _, profile := range profiles {
			lists[profile] = pipe.LRange(ctx, profileKey(cluster, profile), 0, forecast.MaxHistories-1)
		}
	})
	if err != nil {
		return nil, err
	}
	histories := map[string][]forecast.UsageHistory{}
	for profile, list := range lists {
		for _, encoded := range list.Val() {
			if history, ok := decodeHistory([]byte(encoded)); ok {
				histories[profile] = append(histories[profile], history)
			}
		}
	}
	return histories, nil
}

// A usage history is stored as its seconds in four bytes, and then each share in two, as a multiple of shareUnit.
const shareUnit = 1.0 / 4096

func encodeHistory(history forecast.UsageHistory) []byte {
	data := binary.BigEndian.AppendUint32(nil, uint32(min(history.Seconds, math.MaxUint32)))
	for _, share := range history.Shares {
		data = binary.BigEndian.AppendUint16(data, uint16(min(math.Round(float64(share)/shareUnit), math.MaxUint16)))
	}
	return data
}

func decodeHistory(data []byte) (history forecast.UsageHistory, ok bool) {
	if len(data) <= 4 || len(data)%2 != 0 || len(data) > 4+2*forecast.MaxSteps {
		return history, false
	}
	history.Seconds = float64(binary.BigEndian.Uint32(data))
	for data = data[4:]; len(data) > 0; data = data[2:] {
		history.Shares = append(history.Shares, float32(binary.BigEndian.Uint16(data))*shareUnit)
	}
	return history, true
}
