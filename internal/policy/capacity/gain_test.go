package capacity_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/headroom-scheduler/headroom/internal/policy/capacity"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
	"github.com/headroom-scheduler/headroom/internal/wire/policywire"
	"github.com/headroom-scheduler/headroom/tests/rig/policytest"
)

func TestMeasure(t *testing.T) {
	sized := func(capacity, allocated wire.MiB) capacitywire.Reading {
		r := policytest.Full()
		r.Capacity.Memory, r.Allocated.Memory = capacity, allocated
		return r
	}
	for _, c := range []struct {
		name                        string
		reading                     capacitywire.Reading
		mode                        policywire.Mode
		advertised, allocated, used float64
	}{
		{"at its baseline a node gains nothing", policytest.Full(), policywire.Active, 0, 0, 0},
		{"what is not handed out is only advertised", sized(120_000, 70_000), policywire.Active, 40_000, 0, 0},
		{"a fifth of the work is over the baseline, and so a fifth of the usage", sized(120_000, 100_000), policywire.Active, 40_000, 20_000, 7000},
		{"a full node under its baseline has turned work away", sized(40_000, 40_000), policywire.Active, -40_000, -40_000, -35_000},
		{"which could have used only what is idle", sized(8000, 8000), policywire.Active, -72_000, -72_000, -60_000},
		{"a shadow node would run more of the same until it used 70%", policytest.Full(), policywire.Shadow, 68_571, 68_571, 30_000},
		{"unless it is not full", sized(80_000, 30_000), policywire.Shadow, 0, 0, 0},
	} {
		sums, ok := capacity.Measure(c.reading, c.mode, policytest.Rules())
		got := []float64{sums.Added.Advertised.Memory, sums.Added.Allocated.Memory, sums.Added.Used.Memory}
		if !ok || !cmp.Equal(got, []float64{c.advertised, c.allocated, c.used}, cmpopts.EquateApprox(0, 1)) {
			t.Errorf("%s: got %.0f", c.name, got)
		}
	}
	unknown := policytest.Full()
	unknown.NodeUsage = wire.Usage{}
	if _, ok := capacity.Measure(unknown, policywire.Active, policytest.Rules()); ok {
		t.Error("unknown usage was measured")
	}
}
