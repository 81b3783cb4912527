package yarn

import (
	"errors"
	"math"
	"testing"
	"time"

	"github.com/headroom-scheduler/headroom/internal/wire"
)

func TestResize(t *testing.T) {
	eachVersion(t, func(t *testing.T, version string) {
		server := load(t, version, "resize", "rm")
		node, err := resourceManager(t, server).Resize(t.Context(), server.nodeID, size(6144, 12))
		check(t, err)
		equal(t, "capacity", node.Capacity, size(6144, 12))
		equal(t, "posts", server.posted(), []string{`{"resource":{"memory":6144,"vCores":12},"overCommitTimeout":-1}`})
	})
}

func TestResizeRefusesBeforeItPosts(t *testing.T) {
	eachVersion(t, func(t *testing.T, version string) {
		for scene, want := range map[string]error{
			"decommissioning": ErrDecommissioning, "custom-resources": ErrCustomResources, "gone": ErrNodeGone,
		} {
			server := load(t, version, scene, "rm")
			if _, err := resourceManager(t, server).Resize(t.Context(), server.nodeID, size(1024, 1)); !errors.Is(err, want) {
				t.Errorf("%s: got %v, want %v", scene, err, want)
			}
			equal(t, "posts", server.posted(), nil)
		}
	})

	for _, bad := range []wire.Size{{}, size(0, 1), size(1024, 0), size(-1, 1), size(math.MaxInt32+1, 1)} {
		server := load(t, faultVersion, "resize", "rm")
		_, err := resourceManager(t, server).Resize(t.Context(), server.nodeID, bad)
		wantError(t, err, "between 1 and")
		equal(t, "posts", server.posted(), nil)
	}
}

func TestResizeWaitsUntilItIsApplied(t *testing.T) {
	recording := func() *replay { return load(t, faultVersion, "resize", "rm") }
	schedulerLags := func() *replay { return recording().edit(`"availMemoryMB":6144`, `"availMemoryMB":4096`) }
	late := recording()
	read := "GET /ws/v1/cluster/nodes/" + late.nodeID + "?user.name=" + testUser
	before := late.replies[read][0]
	late.replies[read] = append([]reply{before, before, before}, late.replies[read]...)
	never := recording()
	never.replies[read] = []reply{before}

	for name, test := range map[string]struct {
		server *replay
		want   error
	}{
		"late":                                {late, nil},
		"never":                               {never, ErrNotApplied},
		"in the record but not the scheduler": {schedulerLags(), ErrNotApplied},
		"on a node outside the scheduler":     {schedulerLags().edit("RUNNING", "UNHEALTHY"), nil},
	} {
		t.Run(name, func(t *testing.T) {
			rm := resourceManager(t, test.server)
			if test.want != nil {
				rm.applyTimeout = 50 * time.Millisecond
			}
			if _, err := rm.Resize(t.Context(), test.server.nodeID, size(6144, 12)); !errors.Is(err, test.want) {
				t.Errorf("got %v, want %v", err, test.want)
			}
			equal(t, "number of posts", len(test.server.posted()), 1)
		})
	}
}
