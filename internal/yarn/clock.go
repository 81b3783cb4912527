package yarn

import (
	"context"
	"fmt"
	"net/http"
	"time"
)

// Clock returns a ResourceManager's time, to the second. Any reply has it, also a standby's or a refusal.
func (rm *ResourceManager) Clock(ctx context.Context) (time.Time, error) {
	return onActive(ctx, rm, func(ctx context.Context, d daemon) (time.Time, error) {
		req, err := d.newRequest(ctx, request{path: "/ws/v1/cluster/info"})
		if err != nil {
			return time.Time{}, err
		}
		resp, err := d.access.http.Do(req)
		if err != nil {
			return time.Time{}, err
		}
		defer resp.Body.Close() //nolint:errcheck // Not even read.
		now, err := http.ParseTime(resp.Header.Get("Date"))
		if err != nil {
			return time.Time{}, fmt.Errorf("read the time of %s: %w", d.base.Redacted(), err)
		}
		return now, nil
	})
}
