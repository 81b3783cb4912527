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
	// MaxProfiles is how many a cluster keeps. Those that have gone longest without a new life make way.
	MaxProfiles = 10_000
	// profileTTL lets a monthly job find its last run.
	profileTTL = 35 * 24 * time.Hour
)

func profileKey(cluster, profile string) string {
	return key("profile", wire.Node{Cluster: cluster, Host: profile})
}

// AddLives puts lives at the front of their profiles, and drops the oldest.
func (c *Cache) AddLives(ctx context.Context, cluster string, lives map[string][]forecast.UsageHistory) error {
	index := key("profiles", wire.Node{Cluster: cluster})
	var surplus *redis.StringSliceCmd
	err := c.pipeline(ctx, "write to", func(ctx context.Context, pipe redis.Pipeliner) {
		for profile, added := range lives {
			list := profileKey(cluster, profile)
			for _, life := range added {
				pipe.LPush(ctx, list, encodeLife(life))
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

// Lives returns the lives of some profiles, newest first, without any that cannot be read.
func (c *Cache) Lives(ctx context.Context, cluster string, profiles []string) (map[string][]forecast.UsageHistory, error) {
	lists := map[string]*redis.StringSliceCmd{}
	err := c.pipeline(ctx, "read from", func(ctx context.Context, pipe redis.Pipeliner) {
		for _, profile := range profiles {
			lists[profile] = pipe.LRange(ctx, profileKey(cluster, profile), 0, forecast.MaxHistories-1)
		}
	})
	if err != nil {
		return nil, err
	}
	lives := map[string][]forecast.UsageHistory{}
	for profile, list := range lists {
		for _, encoded := range list.Val() {
			if life, ok := decodeLife([]byte(encoded)); ok {
				lives[profile] = append(lives[profile], life)
			}
		}
	}
	return lives, nil
}

// A life is stored as its seconds in four bytes, and then each share in two, as a multiple of shareUnit.
const shareUnit = 1.0 / 4096

func encodeLife(life forecast.UsageHistory) []byte {
	data := binary.BigEndian.AppendUint32(nil, uint32(min(life.Seconds, math.MaxUint32)))
	for _, share := range life.Shares {
		data = binary.BigEndian.AppendUint16(data, uint16(min(math.Round(float64(share)/shareUnit), math.MaxUint16)))
	}
	return data
}

func decodeLife(data []byte) (life forecast.UsageHistory, ok bool) {
	if len(data) <= 4 || len(data)%2 != 0 || len(data) > 4+2*forecast.MaxSteps {
		return life, false
	}
	life.Seconds = float64(binary.BigEndian.Uint32(data))
	for data = data[4:]; len(data) > 0; data = data[2:] {
		life.Shares = append(life.Shares, float32(binary.BigEndian.Uint16(data))*shareUnit)
	}
	return life, true
}
