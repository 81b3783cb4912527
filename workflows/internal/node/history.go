package node

import (
	"slices"

	"github.com/headroom-scheduler/headroom/internal/wire"
)

// maxHistory is how many events a node keeps. The audit logs have the rest.
const maxHistory = 50

// remember adds an event to the history and the totals, unless it is there already.
func (n *node) remember(event wire.Event) {
	if slices.ContainsFunc(n.History, event.Is) {
		return
	}
	last := len(n.History) - 1
	if last > 0 && alternate(event, n.History[last]) {
		last--
	}
	if last >= 0 && repeats(event, n.History[last]) {
		n.History = slices.Concat(n.History[:last], n.History[last+1:])
	}
	n.History = append(n.History[max(0, len(n.History)+1-maxHistory):], event)

	switch {
	case event.Result == wire.Refused || event.Result == wire.Failed:
		n.Counters.Failures++
	case event.Result == wire.Done && event.Action == wire.ActionResize:
		n.Counters.Resizes++
	case event.Result == wire.Done && event.Action == wire.ActionRestore:
		n.Counters.Restores++
	case event.Result == wire.Done && event.Action == wire.ActionEvict:
		n.Counters.Evictions++
	case event.Action == wire.ActionKernelKill:
		n.Counters.KernelKills++
	}
}

// repeats reports whether an event may take the place of the one before it. Neither
// a quiet week nor an hour of one failure should push out what came earlier.
func repeats(event, last wire.Event) bool {
	return event.Action == last.Action && event.Result == last.Result && last.Drift == "" &&
		(event.Action == wire.ActionKeep || event.Error != "" && event.Error == last.Error)
}

// alternate reports whether one event is a report, and the other a refusal to evict. While a
// limit holds an eviction back, they take turns for as long as the shortage lasts.
func alternate(a, b wire.Event) bool {
	refusal := func(e wire.Event) bool { return e.Action == wire.ActionEvict && e.Result == wire.Refused }
	return a.Action == wire.ActionKeep && refusal(b) || refusal(a) && b.Action == wire.ActionKeep
}

// intend records the size that YARN is known to have.
func (n *node) intend(size wire.Size) {
	if size != n.Intended {
		n.Previous, n.Intended = n.Intended, size
	}
}

// wrote records a write that YARN confirmed. No earlier one can land after it.
func (n *node) wrote(size wire.Size) {
	n.intend(size)
	n.Unconfirmed = wire.Size{}
}
