//go:build matrix

package install

import (
	"slices"
	"testing"

	"github.com/headroom-scheduler/headroom/internal/control/nodeclient"
)

func TestOneWorkerCarriesOnWhenTheOtherIsKilled(t *testing.T) {
	p := startOnPostgres(t)
	p.Headroom("setup")
	p.grow()
	p.first.Kill()

	// The stop finds its nodes by listing them.
	p.Headroom("node", "restore", "--all", "--timeout", "2m")
	if p.grown() {
		t.Fatal("nodes are over their baseline after the emergency stop")
	}
	p.Eventually("no memo has a lease", func() bool {
		return !slices.ContainsFunc(p.members(), func(m nodeclient.ListedNode) bool { return m.Leased })
	})
	p.Headroom("node", "resume", "--all")
	p.Eventually("nodes have grown again", p.grown)
}
