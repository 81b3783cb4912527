package doctor

import (
	"context"
	"fmt"
	"time"
)

const (
	// Beyond this, the times in audit logs and histories mislead.
	noticeableSkew = 5 * time.Second
	// Workflows allow their servers' clocks this much, and Kerberos five times as much.
	maxSkew = time.Minute
)

// checkClock compares this host's clock with another's. It finds nothing if that one does not tell.
func checkClock(ctx context.Context, whose string, clock func(context.Context) (time.Time, error)) []finding {
	asked := time.Now()
	theirs, err := clock(ctx)
	if err != nil {
		return nil
	}
	return []finding{judgeClock(whose, asked, theirs, time.Now())}
}

// judgeClock counts only the skew that a slow answer cannot explain.
func judgeClock(whose string, asked, theirs, answered time.Time) finding {
	const remedy = "synchronize both hosts' clocks by NTP"
	skew, direction := asked.Sub(theirs), "ahead of"
	if behind := theirs.Sub(answered); behind > 0 {
		skew, direction = behind, "behind"
	}
	switch detail := fmt.Sprintf("this host is %v %s %s", skew.Round(time.Second), direction, whose); {
	case skew > maxSkew:
		return clockCheck.fail(detail, remedy)
	case skew > noticeableSkew:
		return clockCheck.warn(detail, remedy)
	}
	return clockCheck.ok("this host is within %v of %s", noticeableSkew, whose)
}
