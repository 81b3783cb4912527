package yarn

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"github.com/headroom-scheduler/headroom/internal/wire"
)

// KillApplication ends an application on every node, and waits until YARN has recorded
// that. Its owner finds diagnostics in its report. It is safe to repeat, and returns
// nil if the application has ended already, in whatever way.
func (rm *ResourceManager) KillApplication(ctx context.Context, id, diagnostics string) (err error) {
	defer annotate(&err, "kill %s", id)
	if !wire.IsApplicationID(id) {
		return errors.New("that is not an application's id")
	}
	// YARN checks the caller's rights even when nothing is left to kill.
	if ended, err := rm.hasEnded(ctx, id); ended || err != nil {
		return err
	}
	body, err := json.Marshal(map[string]string{"state": "KILLED", "diagnostics": diagnostics})
	if err != nil {
		return err
	}
	_, err = rm.do(ctx, request{method: http.MethodPut, path: appPath(id) + "/state", body: body})
	if statusOf(err) == http.StatusForbidden {
		return fmt.Errorf("%w: to kill another user's application it must be in yarn.admin.acl, or administer the application's queue", err)
	}
	if err != nil {
		return err
	}
	// A failover forgets a kill that was accepted but not yet stored.
	for range rm.readBacks(ctx) {
		if ended, err := rm.hasEnded(ctx, id); ended || err != nil {
			return err
		}
	}
	return cmp.Or(ctx.Err(), fmt.Errorf("YARN accepted the kill, but the application still runs after %v; try again", rm.applyTimeout))
}

func (rm *ResourceManager) hasEnded(ctx context.Context, id string) (bool, error) {
	reply, err := get[struct{ State string }](ctx, rm.do, request{path: appPath(id) + "/state"}, "appstate")
	if statusOf(err) == http.StatusNotFound && says(err, id) {
		return true, nil // YARN forgets only those that have ended. Another server's 404 would not name it.
	}
	if err == nil && reply.State == "" {
		err = errors.New("the reply lacks the application's state")
	}
	return isFinal(reply.State), err
}

func isFinal(state string) bool { return state == "FINISHED" || state == "FAILED" || state == "KILLED" }
