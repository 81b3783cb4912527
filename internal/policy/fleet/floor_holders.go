package fleet

import (
	"slices"
	"strings"
	"time"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
)

const (
	// maxHolders is enough that two can be lost between sweeps.
	maxHolders = 3
	// confirmTime is how long a new holder's agent may take to answer before another node is named beside it.
	confirmTime = time.Minute
)

// Candidate is a node that holds the floor or could, as its workflow and the ResourceManager have it now.
type Candidate struct {
	Host   string
	Floors capacitywire.Floors
	// Keeps is true if YARN has it running, at its full floor or more.
	Keeps bool
	// Troubled is true if it has a reason to shrink, or its agent is silent.
	Troubled bool
}

// HolderSearch is what one sweep knows when it chooses the holders.
type HolderSearch struct {
	// Nodes counts the fleet, and Largest is the largest full floor in it.
	Nodes   int
	Largest wire.MiB
	// Candidates are the holders that are still in the fleet, and then any other nodes that were read.
	Candidates []Candidate
	// Unread are the holders that could not be read.
	Unread []string
}

// ChooseHolders returns the next holders, and whether more candidates would help. A holder is let go only
// once another has confirmed, so one node stays large whichever of these lists each agent has heard last.
func ChooseHolders(old capacitywire.FloorHolders, s HolderSearch, now time.Time) (next capacitywire.FloorHolders, short bool) {
	wanted := min(maxHolders, s.Nodes/2)
	if wanted == 0 {
		return next, false
	}
	fit := func(c Candidate) bool { return c.Keeps && !c.Troubled && c.Floors.Full >= s.Largest }
	var settled, others, fresh []Candidate
	for _, c := range s.Candidates {
		switch entry, named := old.Find(c.Host); {
		case !c.Keeps:
		case !named:
			fresh = append(fresh, c)
		case fit(c) && confirmed(entry, c) && len(settled) < wanted:
			settled = append(settled, c)
		default:
			others = append(others, c)
		}
	}
	others = slices.DeleteFunc(others, func(c Candidate) bool { return len(settled) == wanted || len(settled) > 0 && !fit(c) })

	counted, large := 0, false
	for _, c := range slices.Concat(settled, others) {
		entry, _ := old.Find(c.Host)
		if entry.Confirmed = confirmed(entry, c); entry.Confirmed {
			next.Memory = max(next.Memory, c.Floors.Full)
		}
		if fit(c) && (entry.Confirmed || now.Sub(entry.Since) < confirmTime) {
			counted++
		}
		large = large || c.Floors.Full >= s.Largest
		next.Nodes = append(next.Nodes, entry)
	}
	for _, entry := range old.Nodes {
		if slices.Contains(s.Unread, entry.Host) && len(settled) < wanted {
			if next.Nodes = append(next.Nodes, entry); entry.Confirmed {
				next.Memory = max(next.Memory, old.Memory)
			}
		}
	}

	room := func() bool { return counted < wanted && len(next.Nodes) < 3*maxHolders }
	for _, c := range fresh {
		if room() && fit(c) {
			next.Nodes, counted, large = append(next.Nodes, capacitywire.FloorHolder{Host: c.Host, Since: now}), counted+1, true
		}
	}
	// A troubled node cannot shrink while there is no holder, so it may as well be one.
	if i := slices.IndexFunc(fresh, func(c Candidate) bool { return c.Floors.Full >= s.Largest }); i >= 0 && !large && room() {
		next.Nodes = append(next.Nodes, capacitywire.FloorHolder{Host: fresh[i].Host, Since: now})
	}
	slices.SortFunc(next.Nodes, func(a, b capacitywire.FloorHolder) int { return strings.Compare(a.Host, b.Host) })
	return next, room()
}

func confirmed(entry capacitywire.FloorHolder, c Candidate) bool {
	return entry.Confirmed || entry.Since.Equal(c.Floors.HolderSince)
}
