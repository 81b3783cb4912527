package cache_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/redis/go-redis/v9"

	"github.com/headroom-scheduler/headroom/internal/cache"
	"github.com/headroom-scheduler/headroom/internal/policy/forecast"
	"github.com/headroom-scheduler/headroom/tests/prereq"
)

func TestProfilesAreBounded(t *testing.T) {
	prereq.Programs(t, "redis-server")
	c, server := start(t)
	options, err := redis.ParseURL(server.URL)
	must(t, err)
	raw := redis.NewClient(options)
	defer raw.Close()
	history := func(seconds int) forecast.UsageHistory {
		return forecast.UsageHistory{Seconds: float64(seconds), Shares: []float32{0.25, 1.5}}
	}
	histories := func(cluster string) []forecast.UsageHistory {
		got, err := c.Histories(t.Context(), cluster, []string{"etl", "absent"})
		must(t, err)
		return got["etl"]
	}

	for i := range 100 {
		must(t, c.AddHistories(t.Context(), "prod", map[string][]forecast.UsageHistory{"etl": {history(i)}}))
	}
	if got := histories("prod"); len(got) != forecast.MaxHistories || !cmp.Equal(got[0], history(99)) || len(histories("other")) > 0 {
		t.Errorf("it has %v", got)
	}
	const key = "headroom:v1:prod:profile:etl"
	must(t, raw.LPush(t.Context(), key, "", "odd bytes", strings.Repeat("long", 99)).Err())
	if got := histories("prod"); !cmp.Equal(got[0], history(99)) || raw.TTL(t.Context(), key).Val() <= 0 {
		t.Errorf("after rubbish it has %v, for %v", got[0], raw.TTL(t.Context(), key))
	}

	for batch := range 101 {
		added := map[string][]forecast.UsageHistory{}
		for i := range cache.MaxProfiles / 100 {
			added[fmt.Sprint("job-", batch, "-", i)] = []forecast.UsageHistory{history(1)}
		}
		must(t, c.AddHistories(t.Context(), "prod", added))
	}
	if keys := raw.DBSize(t.Context()).Val(); keys != cache.MaxProfiles+1 || len(histories("prod")) > 0 {
		t.Errorf("it has %d keys, and %v of the oldest", keys, histories("prod"))
	}
}
