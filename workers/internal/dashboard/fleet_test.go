package dashboard_test

import (
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/headroom-scheduler/headroom/internal/cache"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
	"github.com/headroom-scheduler/headroom/internal/wire/policywire"
	"github.com/headroom-scheduler/headroom/internal/wire/totalswire"
)

func TestFleetFigures(t *testing.T) {
	withRig(t, func(_ *testing.T, s *rig) {
		s.addNodes(5)
		s.changeView(3, func(v *cache.View) {
			v.Reading.Taints, v.Reading.Paused = []capacitywire.TaintKey{capacitywire.OOMTaint}, true
		})
		s.changeView(4, func(v *cache.View) { v.Reading.NodeUsage = wire.Usage{} })
		delete(s.views, nodeNumber(5))
		today := totalswire.DayTotals{Since: time.Now().Add(-time.Hour), Until: time.Now(), Mode: policywire.Active, Sums: totalswire.Sums{Seconds: 3600, Containers: 2000, Evictions: 5}}
		old := today
		old.Since = old.Since.AddDate(0, 0, -7)
		s.dayTotals = totalswire.Rows{today, old}

		// The silent node adds nothing, and the one whose usage is unknown does not count as idle.
		s.get("/", http.StatusOK).says("Capacity gained +100 GiB 25.0% of the baseline", "Memory utilisation 50.0% and 20.0% of the CPU",
			"Eviction rate 0.25% 5 of 2,000", "Tainted nodes 1", "Silent nodes 1", "Seen dn-005 silent").omits("simulated")
		s.get("/?state=any-taint", http.StatusOK).says("dn-003 paused OOMTaint", "1 to 1 of 1")
	})
}

func TestSearchAndPaging(t *testing.T) {
	withRig(t, func(_ *testing.T, s *rig) {
		s.addNodes(120)
		s.changeView(77, func(v *cache.View) { v.Reading.Taints = []capacitywire.TaintKey{capacitywire.HighDiskTaint} })
		for query, want := range map[string]string{
			"":                  "1 to 50 of 120",
			"page=2":            "51 to 100 of 120",
			"page=99":           "101 to 120 of 120",
			"page=-1":           "1 to 50 of 120",
			"page=x":            "1 to 50 of 120",
			"q=DN-11":           "1 to 10 of 10",
			"q=large+highdisk":  "1 to 1 of 1",
			"state=ok&q=dn-07":  "1 to 9 of 9",
			"q=nothing&page=2":  "No node matches",
			"state=nonexistent": "No node matches",
		} {
			s.get("/?"+query, http.StatusOK).says(want)
		}
		s.get("/?q=dn&page=2", http.StatusOK).hasMarkup(`href="?page=3&amp;q=dn#nodes"`, `href="?q=dn&amp;state=ok#nodes"`)
	})
}

func TestWithoutRedisOnlySomeWorkflowsAreAsked(t *testing.T) {
	withRig(t, func(t *testing.T, s *rig) {
		s.addNodes(500)
		s.redisErr = errors.New("connection refused")
		s.nodes[499].Totals.Time = time.Now().Add(-time.Hour)
		s.get("/", http.StatusOK).says("Redis is down", "connection refused", "300 were not asked", "Silent nodes 1", "dn-500 silent")
		if asked := s.asked.Load(); asked != 200 {
			t.Errorf("%d workflows were asked", asked)
		}
	})
}

func TestNoRedisIsNoFault(t *testing.T) {
	withRig(t, func(_ *testing.T, s *rig) {
		s.addNodes(1)
		s.redisErr = cache.ErrNotConfigured
		s.get("/", http.StatusOK).says("No Redis is configured", "dn-001 ok").omits("down")
		s.get("/nodes/dn-001", http.StatusOK).says("No Redis is configured", "dn-001 ok").omits("down")
	})
}

func TestASlowFleetLoadsAndThenShowsItsAge(t *testing.T) {
	withRig(t, func(t *testing.T, s *rig) {
		s.addNodes(1)
		s.listing = 5 * time.Second
		reloads := func(a answer, want string) {
			t.Helper()
			if got, _, _ := strings.Cut(a.Header().Get("Refresh"), ";"); got != want {
				t.Errorf("it reloads in %q, want %q", got, want)
			}
		}
		reloads(s.get("/", http.StatusAccepted).says("Loading"), "1")
		time.Sleep(s.listing)
		reloads(s.get("/", http.StatusOK).says("Read 5 s ago", "dn-001"), "")
		reloads(s.get("/?live=1", http.StatusOK), "10")
		time.Sleep(10 * time.Minute)
		reloads(s.get("/", http.StatusOK).says("This is from 10 min ago"), "1")
		time.Sleep(s.listing)
	})
}
