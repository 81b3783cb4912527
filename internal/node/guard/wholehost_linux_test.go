//go:build guest

package guard

import (
	"os"
	"testing"

	"github.com/headroom-scheduler/headroom/internal/node/host"
	"github.com/headroom-scheduler/headroom/tests/tinynode"
)

func TestAsRootWholeHost(t *testing.T) {
	if os.Getenv("HEADROOM_TEST_GUEST") == "" {
		t.Fatal("it guards the whole machine, so it runs only in the one that tests/vm boots")
	}
	node := tinynode.New(t, nodeSize)
	machine, err := host.Open(host.Options{})
	check(t, err)
	reading, err := machine.Read()
	check(t, err)
	if reading.Load == nil || reading.Stalls == nil {
		t.Errorf("reading = %+v, want load and stalls", reading)
	}
	g := start(t, machine, node.LocalDirs, node.Hierarchy)
	b := settings(true)
	b.Physical = 2 * (reading.Used + 200)
	b.Baseline.Memory = 200
	g.Configure(b)
	if limits := g.Harden().Limits(); len(limits) > 0 {
		t.Errorf("as root: %q", limits)
	}
	check(t, os.WriteFile("/proc/self/oom_score_adj", []byte("0"), 0)) // The other tests' children would inherit it.

	expendable, important := node.Container(tinynode.ByPIDFile).Do("anon 130"), node.Container(tinynode.ByCgroup).Do("anon 130")
	g.wantVictims(expendable.ID)
	wantAlive(t, important)
}
