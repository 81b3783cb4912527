package fleet_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/headroom-scheduler/headroom/internal/policy/capacity"
	"github.com/headroom-scheduler/headroom/internal/policy/fleet"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
)

// sharer is a node that shrinks as far as it may while it is troubled.
type sharer struct {
	host           string
	full, capacity wire.MiB
	troubled       bool
	// heard is the index of the last list that its agent has heard, and reported is what it last told its workflow.
	heard    int
	reported capacitywire.Floors
}

func (n *sharer) act(holders capacitywire.FloorHolders) {
	c := capacitywire.Conditions{Bounds: capacitywire.Bounds{Floor: wire.Size{Memory: n.full}}}
	c = capacity.ShareFloor(c, wire.Size{}, capacity.StockMinimum, holders, n.host)
	if n.capacity, n.reported = n.full, c.Floors; n.troubled {
		n.capacity = c.Bounds.Floor.Memory
	}
}

func sweepOf(nodes []*sharer) (s fleet.HolderSearch) {
	for _, n := range nodes {
		s.Nodes, s.Largest = s.Nodes+1, max(s.Largest, n.full)
		s.Candidates = append(s.Candidates, fleet.Candidate{Host: n.host, Floors: n.reported, Keeps: n.capacity >= n.full, Troubled: n.troubled})
	}
	return s
}

// Agents hear each list after any delay, and act between a sweep's reading and its choice.
func TestOneNodeAlwaysKeepsTheLargestFloor(t *testing.T) {
	for seed := range uint64(300) {
		random, now := rand.New(rand.NewPCG(seed, 1)), time.Unix(0, 0)
		lists, nodes := []capacitywire.FloorHolders{{}}, make([]*sharer, 1+random.IntN(9))
		for i := range nodes {
			nodes[i] = &sharer{host: fmt.Sprint("dn-", i), full: wire.MiB(8+8*random.IntN(2)) * wire.GiB}
			nodes[i].act(lists[0])
		}
		sweep := func(search fleet.HolderSearch) {
			now = now.Add(15 * time.Second)
			next, _ := fleet.ChooseHolders(lists[len(lists)-1], search, now)
			lists = append(lists, next)
		}
		for range 100 {
			search := sweepOf(nodes)
			for range random.IntN(2 * len(nodes)) {
				n := nodes[random.IntN(len(nodes))]
				n.troubled, n.heard = random.IntN(3) > 0, n.heard+random.IntN(len(lists)-n.heard)
				n.act(lists[n.heard])
				if !slices.ContainsFunc(nodes, func(n *sharer) bool { return n.capacity == search.Largest }) {
					t.Fatalf("seed %d: no node has %v; the lists were %+v", seed, search.Largest, lists)
				}
			}
			sweep(search)
		}

		// One large node is well, and all the rest get to close.
		well := slices.IndexFunc(nodes, func(n *sharer) bool { return n.full == sweepOf(nodes).Largest })
		for range 4 {
			for i, n := range nodes {
				n.troubled = i != well
				n.act(lists[len(lists)-1])
			}
			sweep(sweepOf(nodes))
		}
		for i, n := range nodes {
			if i != well && n.capacity != capacity.StockMinimum.Memory {
				t.Fatalf("seed %d: %+v has not closed, under %+v", seed, n, lists[len(lists)-1])
			}
		}
	}
}

func TestAHolderThatCannotBeReadStaysAndOneThatIsLostGoes(t *testing.T) {
	old := capacitywire.FloorHolders{Nodes: []capacitywire.FloorHolder{{Host: "dn-1", Confirmed: true}}, Memory: 8000}
	search := fleet.HolderSearch{Nodes: 2, Largest: 8000, Unread: []string{"dn-1"}}
	if next, short := fleet.ChooseHolders(old, search, time.Time{}); !next.Equal(old) || !short {
		t.Errorf("unread: %+v, short: %v", next, short)
	}
	search.Unread, search.Candidates = nil, []fleet.Candidate{{Host: "dn-1"}}
	if next, _ := fleet.ChooseHolders(old, search, time.Time{}); !next.Equal(capacitywire.FloorHolders{}) {
		t.Errorf("lost: %+v", next)
	}
}
