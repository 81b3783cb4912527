package agent_test

import (
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/policywire"
)

// states puts a node that has 100,000 MiB into each state of the table.
var states = map[string]func(*rig){
	"active":         func(*rig) {},
	"in shadow mode": func(r *rig) { r.cfg.Policy.Mode, r.capacity = policywire.Shadow, baseline },
	"paused":         func(r *rig) { r.initial.Pause = &wire.Pause{} },
	"restored":       func(r *rig) { r.initial.Pause, r.capacity = &wire.Pause{}, baseline },
	"draining": func(r *rig) {
		r.initial.Taints = []capacitywire.Taint{{Key: capacitywire.NeedToStopTaint, Manual: true}}
	},

	"switched to no-kill": (*rig).switchOff,

	"under the emergency stop": func(r *rig) { r.fleetLimits.Stop, r.capacity = &wire.Pause{}, baseline },
	"under a freeze":           func(r *rig) { r.fleetLimits.Freeze = &wire.Pause{} },
}

// observe returns a row of the table, from what the agent does.
func (r *rig) observe() []string {
	yesOrNo := map[bool]string{true: "yes", false: "no"}
	outcome := func(method eventwire.Method, killed bool) string {
		for _, record := range r.recordsOf(eventwire.ActionEvict, eventwire.Shadowed) {
			if !killed && record.Method == method {
				return "only records"
			}
		}
		return yesOrNo[killed]
	}
	r.used = 5000
	for range 5 {
		r.containers = append(r.containers, &container{used: 10_000})
	}
	r.favourNewest()
	before := r.capacity
	r.start()
	time.Sleep(5 * time.Minute)
	grows := yesOrNo[get(r.world, &r.capacity).Exceeds(before)]

	r.raiseUsage(91_000)
	time.Sleep(30 * time.Minute)
	shrinks := map[wire.Size]string{floor: "to its floor", baseline: "to its baseline"}[get(r.world, &r.capacity)]
	if get(r.world, &r.capacity) == before {
		shrinks = "no"
	}
	evicts := outcome(eventwire.BySignal, len(get(r.world, &r.killLog)) > 0)

	armed := r.guardKill(1)
	time.Sleep(time.Second)
	return []string{grows, shrinks, evicts, outcome(eventwire.ByGuard, armed)}
}

func TestStatesDoWhatTheDocsSay(t *testing.T) {
	page, err := os.ReadFile("../../../docs/reference/eviction.md")
	if err != nil {
		t.Fatal(err)
	}
	_, table, _ := strings.Cut(string(page), "| A node that is | Grows | Shrinks | Evicts in stages | Guard kills |")
	table, _, _ = strings.Cut(table, "\n\n")
	rows := regexp.MustCompile(`(?m)^\| (.+?) \| (.+) \|$`).FindAllStringSubmatch(table, -1)
	if len(rows) != len(states) {
		t.Fatalf("the table has %d rows", len(rows))
	}
	for _, row := range rows {
		t.Run(row[1], func(t *testing.T) {
			timeline(t, func(r *rig) {
				r.capacity = size(100_000)
				states[row[1]](r)
				if got := strings.Join(r.observe(), " | "); got != row[2] {
					t.Errorf("the docs say %q, and the agent does %q", row[2], got)
				}
			})
		})
	}
}
