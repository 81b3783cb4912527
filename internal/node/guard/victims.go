package guard

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/headroom-scheduler/headroom/internal/node/host"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
)

// claimTimeout is how long a claim may wait for its SIGKILL, and then for the victim's end.
const claimTimeout = 30 * time.Second

// A claim is one victim on the list.
type claim struct {
	victim eventwire.Victim
	made   time.Time
	killed time.Time // of its first SIGKILL; zero without one
	// ordered is true of the workflow's victims, which YARN can end even if the guard cannot.
	ordered bool
	// unreachable is true if SIGKILL could not be sent, and stuck if the victim outlasted SIGKILL.
	unreachable, stuck bool

	visible wire.MiB
	// hidden is the most that its exiting processes may still hold.
	hidden wire.MiB
}

func (c claim) held() wire.MiB { return c.visible + c.hidden }

// givenUp reports whether the guard chose it in vain, so that nothing is ending it.
func (c claim) givenUp() bool { return c.unreachable && !c.ordered }

// freeing reports whether its memory counts as freed.
func (c claim) freeing() bool { return !c.stuck && !c.givenUp() }

// A list holds the claims. It does no I/O and reads no clock.
type list struct {
	mu         sync.Mutex
	generation uint64
	claims     map[string]*claim
}

// copy returns the claims, oldest first.
func (l *list) copy() (generation uint64, claims []claim) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, c := range l.claims {
		claims = append(claims, *c)
	}
	slices.SortFunc(claims, func(a, b claim) int {
		return cmp.Or(a.made.Compare(b.made), cmp.Compare(a.victim.Container, b.victim.Container))
	})
	return l.generation, claims
}

func (l *list) claim(generation uint64, victims []eventwire.Victim, ordered bool, now time.Time) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if generation != l.generation {
		return false
	}
	for _, v := range victims {
		if old := l.claims[v.Container]; v.Container != "" && (old == nil || old.givenUp()) {
			l.claims[v.Container] = &claim{victim: v, made: now, ordered: ordered, visible: v.Memory}
		}
	}
	l.generation++
	return true
}

func (l *list) release(victims []eventwire.Victim) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, v := range victims {
		if c := l.claims[v.Container]; c != nil && c.killed.IsZero() {
			delete(l.claims, v.Container)
		}
	}
}

// recordKill records a SIGKILL. A victim that it reached is on the list from then on, even if its
// claim has just been released. One that it did not is not tried again until its claim lapses.
func (l *list) recordKill(v eventwire.Victim, reached bool, now time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.claims[v.Container] == nil && reached {
		l.claims[v.Container] = &claim{victim: v, made: now, visible: v.Memory}
		l.generation++
	}
	if c := l.claims[v.Container]; c != nil && c.killed.IsZero() {
		if c.unreachable = !reached; reached {
			c.killed = now
		}
	}
}

// update takes in what is left of a victim, or nil if that is unknown.
func (l *list) update(id string, left *host.Ending, now time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	c := l.claims[id]
	switch {
	case c == nil:
		return
	case left != nil && left.Gone, c.killed.IsZero() && now.Sub(c.made) >= claimTimeout:
		delete(l.claims, id)
		return
	case !c.killed.IsZero() && now.Sub(c.killed) >= claimTimeout:
		c.stuck = true
	}
	switch {
	case left == nil:
	case left.Hiding:
		c.visible, c.hidden = left.Visible, max(c.held()-left.Visible, 0)
	default:
		c.visible, c.hidden = left.Visible, 0
	}
}
