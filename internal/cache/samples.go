package cache

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/headroom-scheduler/headroom/internal/wire"
)

// Sample is one second of a node.
type Sample struct {
	Time      time.Time `json:"time"`
	Used      wire.MiB  `json:"used_mb"`
	VCores    float64   `json:"used_vcores"`
	Allocated wire.MiB  `json:"allocated_mb"`
	Capacity  wire.MiB  `json:"capacity_mb"`
}

// fields are the same in every entry, so Redis stores their names once for many.
func (s Sample) fields() []string {
	whole := func(n int64) string { return strconv.FormatInt(n, 10) }
	return []string{
		"time_ms", whole(s.Time.UnixMilli()),
		"used_mb", whole(int64(s.Used)),
		"used_millicores", whole(int64(s.VCores * 1000)),
		"allocated_mb", whole(int64(s.Allocated)),
		"capacity_mb", whole(int64(s.Capacity)),
	}
}

func sampleOf(entry redis.XMessage) (Sample, error) {
	var errs []error
	whole := func(field string) int64 {
		text, _ := entry.Values[field].(string)
		n, err := strconv.ParseInt(text, 10, 64)
		errs = append(errs, err)
		return n
	}
	s := Sample{
		Time:      time.UnixMilli(whole("time_ms")).UTC(),
		Used:      wire.MiB(whole("used_mb")),
		VCores:    float64(whole("used_millicores")) / 1000,
		Allocated: wire.MiB(whole("allocated_mb")),
		Capacity:  wire.MiB(whole("capacity_mb")),
	}
	return s, errors.Join(errs...)
}

// Samples returns a node's recent samples, oldest first, without any that cannot be read.
func (c *Cache) Samples(ctx context.Context, node wire.Node) ([]Sample, error) {
	var entries *redis.XMessageSliceCmd
	err := c.pipeline(ctx, "read from", func(ctx context.Context, pipe redis.Pipeliner) {
		entries = pipe.XRevRangeN(ctx, key("samples", node), "+", "-", MaxSamples)
	})
	if err != nil {
		return nil, err
	}
	var samples []Sample
	for _, entry := range slices.Backward(entries.Val()) {
		if s, err := sampleOf(entry); err == nil {
			samples = append(samples, s)
		}
	}
	return samples, nil
}
