package agent_test

import (
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/headroom-scheduler/headroom/internal/policy/hold"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/policywire"
)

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

// holds puts a node that has 100,000 MiB under each hold of the manual's table.
var holds = map[hold.Kind]func(*rig){
	"":          func(*rig) {},
	hold.Shadow: func(r *rig) { r.cfg.Policy.Mode, r.capacity = policywire.Shadow, baseline },
	hold.Stop:   func(r *rig) { r.fleetLimits.Stop, r.capacity = &wire.Pause{}, baseline },
	hold.Pause:  func(r *rig) { r.initial.Pause = &wire.Pause{} },
	hold.Drain:  tainted(capacitywire.NeedToStopTaint),
	hold.Taint:  tainted(capacitywire.HighDiskTaint),
	hold.Freeze: func(r *rig) { r.fleetLimits.Freeze = &wire.Pause{} },
}

func tainted(key capacitywire.TaintKey) func(*rig) {
	return func(r *rig) { r.initial.Taints = []capacitywire.Taint{{Key: key, Manual: true}} }
}

func (r *rig) expectRow(want string) {
	if got := strings.Join(r.observe(), " | "); got != want {
		r.t.Errorf("the manual says %q, and the agent does %q", want, got)
	}
}

func TestHoldsDoWhatTheManualSays(t *testing.T) {
	page, err := os.ReadFile("../../../docs/reference/holds.md")
	if err != nil {
		t.Fatal(err)
	}
	rows := map[hold.Kind]string{}
	for _, row := range regexp.MustCompile(`(?m)^\| [^|]+ \| (?:.(\w+). )?\| ((?:yes|no)(?: \| [^|]+){3}) \|`).FindAllStringSubmatch(string(page), -1) {
		rows[hold.Kind(row[1])] = row[2]
	}
	for _, rule := range hold.Table() {
		if rows[rule.Kind] == "" {
			t.Errorf("the manual has no row for %s", rule.Kind)
		}
	}
	for kind, impose := range holds {
		t.Run(string(kind), func(t *testing.T) {
			timeline(t, func(r *rig) {
				r.capacity = size(100_000)
				impose(r)
				r.expectRow(rows[kind])
			})
		})
	}
}

func TestTheNoKillSwitchStopsOnlyKills(t *testing.T) {
	timeline(t, func(r *rig) {
		r.capacity = size(100_000)
		r.switchOff()
		r.expectRow("yes | to its floor | only records | only records")
	})
}
