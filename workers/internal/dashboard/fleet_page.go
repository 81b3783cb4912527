package dashboard

import (
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/headroom-scheduler/headroom/internal/node/roster"
)

const (
	pageSize = 50
	// maxWords bounds the words of a search, each of which is compared with every node.
	maxWords = 8
)

// fleetPage is one page of the nodes that match a search.
type fleetPage struct {
	fleetView
	Search string
	State  roster.State
	Listed []*roster.Row
	// First and Last count from 1, among the Matches.
	First, Last, Matches int
	// Previous and Next are pages' numbers, or empty.
	Previous, Next string
	// scale is the memory that fills the gauge of a listed node.
	scale float64
}

// GaugeOf draws a listed node's memory.
func (p fleetPage) GaugeOf(r *roster.Row) gauge {
	return gaugeOf(r.Usage.Amount().Memory, float64(r.Allocated.Memory), float64(r.Capacity.Memory), float64(r.Baseline.Memory), p.scale)
}

func (d *dashboard) serveFleet(w http.ResponseWriter, r *http.Request) {
	if f, frame, ok := load(d, w, r, d.fleet, struct{}{}, "fleet", "Fleet"); ok {
		d.pages.fleet.render(w, http.StatusOK, frame, f.page(r.URL.Query()))
	}
}

func (f fleetView) page(query url.Values) fleetPage {
	p := fleetPage{fleetView: f, Search: strings.TrimSpace(query.Get("q")), State: roster.State(query.Get("state"))}
	words := strings.Fields(strings.ToLower(p.Search))
	words = words[:min(len(words), maxWords)]
	var matches []*roster.Row
	for i := range f.Rows {
		if row := &f.Rows[i]; p.hasState(row) && matchesWords(row, words) {
			matches = append(matches, row)
		}
	}

	pages := max(1, (len(matches)+pageSize-1)/pageSize)
	number, _ := strconv.Atoi(query.Get("page")) // anything else is the first
	number = min(max(number, 1), pages)
	if number > 1 {
		p.Previous = strconv.Itoa(number - 1)
	}
	if number < pages {
		p.Next = strconv.Itoa(number + 1)
	}
	p.Matches, p.First, p.Last = len(matches), (number-1)*pageSize+1, min(number*pageSize, len(matches))

	p.Listed = matches[p.First-1 : p.Last]
	for _, r := range p.Listed {
		p.scale = max(p.scale, float64(max(r.Capacity.Memory, r.Allocated.Memory, r.Baseline.Memory)))
	}
	return p
}

// anyTaint stands in for a state, to list what the figure of tainted nodes counts.
const anyTaint = "any-taint"

func (p fleetPage) hasState(r *roster.Row) bool {
	return p.State == "" || p.State == r.State || p.State == anyTaint && tainted(*r)
}

// matchesWords reports whether each word is part of the node's host, class, state, mode or taints.
func matchesWords(r *roster.Row, words []string) bool {
	if len(words) == 0 {
		return true
	}
	text := strings.ToLower(fmt.Sprintln(r.Host, r.Class, r.State, r.Mode, r.Taints))
	for _, word := range words {
		if !strings.Contains(text, word) {
			return false
		}
	}
	return true
}
