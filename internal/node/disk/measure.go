package disk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"golang.org/x/time/rate"
)

const (
	// maxWalks is how many trees are walked side by side, each with up to maxOpen descriptors.
	maxWalks = 8
	// A tree that passes its entryLimit makes way for those that wait, and later starts
	// again with a larger one. The growth keeps the repeated work in proportion.
	firstEntryLimit  = 1024
	entryLimitGrowth = 8
	// maxErrors is how many unreadable directories are named. Usually all have the same cause.
	maxErrors = 3
)

// AppUsage is what one application has on a volume.
type AppUsage struct {
	App string
	// User names the directory that it lies in. A job can give what it makes there any application's name.
	User string
	Amount
	// Deleting says that the NodeManager is about to free it. An application
	// can have one AppUsage with it, and one without.
	Deleting bool
}

// Measure adds up the blocks and inodes in each application's directories, and returns
// the largest in bytes first. It reads about entriesPerSecond, follows no link and stays on
// the filesystem. Applications take turns, so that a huge one does not hide the rest.
//
// The amounts are lower bounds if ctx ends first, which is no error, or if a
// tree forks too deeply, or if something is unreadable, which the error names.
func Measure(ctx context.Context, v Volume, entriesPerSecond int) ([]AppUsage, error) {
	if entriesPerSecond <= 0 {
		return nil, fmt.Errorf("measure %s: the pace is %d entries a second, and must be positive", strings.Join(v.Dirs, ","), entriesPerSecond)
	}
	s := measurement{pace: rate.NewLimiter(rate.Limit(entriesPerSecond), 2*batch)} // One turn reads fewer entries than that.
	for _, localDir := range v.Dirs {
		s.find(ctx, localDir)
	}
	s.walkInTurns(ctx)
	return s.appUsages(), s.err()
}

// measurement is one call of Measure.
type measurement struct {
	pace     *rate.Limiter // spreads reads over time, since the disk that is measured is a busy one
	trees    []*tree
	errs     []error // the first maxErrors
	failures int
}

// turn is a tree whose walk is under way.
type turn struct {
	*tree
	walk *walk
}

func (s *measurement) walkInTurns(ctx context.Context) {
	waiting := slices.Clone(s.trees)
	var turns []turn
	for cost := 0; len(waiting)+len(turns) > 0 && s.spend(ctx, cost); {
		if len(waiting) > 0 && len(turns) < maxWalks {
			t := turn{waiting[0], &walk{}}
			t.walk.enter(openPath(t.localDir, t.names...))
			waiting, turns, cost = waiting[1:], append(turns, t), len(t.names)
			continue
		}
		t := turns[0]
		turns = turns[1:]
		for cost = 0; cost < batch && !t.walk.done(); {
			cost += t.walk.step()
		}
		switch {
		case t.walk.done():
			t.amount = t.walk.amount()
			s.fail(pathOf(t.localDir, t.names), t.walk.err)
		case len(waiting) > 0 && t.walk.entries > t.entryLimit:
			t.interrupt()
			t.entryLimit *= entryLimitGrowth
			waiting = append(waiting, t.tree)
		default:
			turns = append(turns, t)
		}
	}
	for _, t := range turns {
		t.interrupt()
		s.fail(pathOf(t.localDir, t.names), t.walk.err)
	}
}

// interrupt keeps the best lower bound, which an earlier walk may have given.
func (t turn) interrupt() {
	t.walk.close()
	seen := t.walk.amount()
	t.amount = Amount{max(t.amount.Bytes, seen.Bytes), max(t.amount.Inodes, seen.Inodes)}
}

// spend pays for entries that were read, and reports whether there is time to go on.
func (s *measurement) spend(ctx context.Context, entries int) bool {
	return ctx.Err() == nil && s.pace.WaitN(ctx, entries) == nil
}

// fail notes err, which may be nil.
func (s *measurement) fail(path string, err error) {
	if err == nil {
		return
	}
	if s.failures++; s.failures > maxErrors {
		return
	}
	if errors.Is(err, fs.ErrPermission) {
		err = fmt.Errorf("%w; run the agent as root, or give it CAP_DAC_READ_SEARCH", err)
	}
	s.errs = append(s.errs, fmt.Errorf("measure %s: %w", path, err))
}

func (s *measurement) err() error {
	if unnamed := s.failures - len(s.errs); unnamed > 0 {
		return fmt.Errorf("%w\nand %d more directories", errors.Join(s.errs...), unnamed)
	}
	return errors.Join(s.errs...)
}

// appUsages leaves out the trees of which nothing was seen.
func (s *measurement) appUsages() []AppUsage {
	sums := map[owner]Amount{}
	for _, t := range s.trees {
		if sum := sums[t.owner]; t.amount != (Amount{}) {
			sums[t.owner] = Amount{sum.Bytes + t.amount.Bytes, sum.Inodes + t.amount.Inodes}
		}
	}
	var held []AppUsage
	for owner, sum := range sums {
		held = append(held, AppUsage{owner.app, owner.user, sum, owner.deleting})
	}
	slices.SortFunc(held, func(a, b AppUsage) int {
		return cmp.Or(cmp.Compare(b.Bytes, a.Bytes), cmp.Compare(b.Inodes, a.Inodes), cmp.Compare(a.App, b.App))
	})
	return held
}
