package disk

import (
	"context"
	"time"
)

// pace spreads reads over time, since the disk that is measured is a busy one.
type pace struct {
	perEntry time.Duration
	paidTo   time.Time // when the work so far is paid for
}

// slack is how far the work may run ahead or make up for a stall. It saves a sleep for each entry.
const slack = 20 * time.Millisecond

// spend pays for entries that were read. It reports false once ctx has ended.
func (p *pace) spend(ctx context.Context, entries int) bool {
	now := time.Now()
	if earliest := now.Add(-slack); p.paidTo.Before(earliest) {
		p.paidTo = earliest
	}
	p.paidTo = p.paidTo.Add(time.Duration(entries) * p.perEntry)
	if ahead := p.paidTo.Sub(now); ahead > slack {
		select {
		case <-ctx.Done():
		case <-time.After(ahead):
		}
	}
	return ctx.Err() == nil
}
