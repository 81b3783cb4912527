package backtest

import (
	"iter"
	"sort"

	"github.com/headroom-scheduler/headroom/internal/backtest/tracefile"
	"github.com/headroom-scheduler/headroom/internal/policy/capacity"
	"github.com/headroom-scheduler/headroom/internal/wire"
)

// oracleLimit is the share of a node's memory that the oracle never passes.
const oracleLimit = 0.95

// future is what a node's containers will use in each second from now.
type future struct {
	seconds []wire.Amount
	// clash is the second in which a container last did not fit. The next try mostly fails there too.
	clash int
}

func amountOf(s tracefile.Sample) wire.Amount {
	return wire.Amount{Memory: float64(s.Memory), VCores: float64(s.VCores)}
}

func (f *future) advance() {
	if len(f.seconds) > 0 {
		f.seconds, f.clash = f.seconds[1:], max(0, f.clash-1)
	}
}

// during yields each second of a task's run with its sample, up to a limit.
func during(t task, limit second) iter.Seq2[int, tracefile.Sample] {
	return func(yield func(int, tracefile.Sample) bool) {
		for at, sample := 0, 0; at < int(limit); at++ {
			if at > 0 {
				sample = t.SampleAt(float64(at), sample)
			}
			if at > 0 && sample == len(t.Samples)-1 || !yield(at, t.Samples[sample]) {
				return
			}
		}
	}
}

func (f *future) add(t task, limit second) {
	for at, sample := range during(t, limit) {
		if at == len(f.seconds) {
			f.seconds = append(f.seconds, wire.Amount{})
		}
		f.seconds[at] = f.seconds[at].Plus(amountOf(sample))
	}
}

// oracleAdmits takes a task only if the node then stays within its cap, its cores and the oracle's limit.
// An empty node takes any, or one that wants more cores than a node has would block the queue.
func (n *node) oracleAdmits(t task) bool {
	if len(n.Running) == 0 {
		return true
	}
	if n.Allocated.Plus(t.Request).Exceeds(capacity.Bounds(n.Conditions, n.Rules).Cap) {
		return false
	}
	f := &n.future
	clashes := func(at int, s tracefile.Sample) bool {
		total := amountOf(s)
		if at < len(f.seconds) {
			total = total.Plus(f.seconds[at])
		}
		return total.Memory > oracleLimit*float64(n.Physical.Memory) || total.VCores > float64(n.Conditions.Physical.VCores)
	}
	if at := float64(f.clash); at < t.Lifetime() && clashes(f.clash, t.Samples[searchSample(t.Samples, at)]) {
		return false
	}
	for at, sample := range during(t, n.end-n.now) {
		if clashes(at, sample) {
			f.clash = at
			return false
		}
	}
	return true
}

// searchSample is SampleAt by binary search, for a sample that may be far ahead.
func searchSample(samples []tracefile.Sample, seconds float64) int {
	return sort.Search(len(samples), func(i int) bool { return samples[i].Seconds-samples[0].Seconds > seconds }) - 1
}
