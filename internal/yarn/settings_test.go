package yarn

import (
	"errors"
	"net/http"
	"testing"

	"github.com/headroom-scheduler/headroom/internal/wire"
)

func TestALookupThatFailsIsNotADefault(t *testing.T) {
	errDown := errors.New("down")
	// failingAt has the monitor on and nothing else set, and fails once.
	failingAt := func(n int) *settings {
		return &settings{lookup: func(name string) (string, error) {
			if n--; n == -1 {
				return "", errDown
			}
			return map[string]string{"yarn.resourcemanager.scheduler.monitor.enable": "true"}[name], nil
		}}
	}
	const baselineLookups, schedulerLookups = 6, 11
	for n := range baselineLookups {
		if got, err := failingAt(n).baseline(); !errors.Is(err, errDown) || got != (wire.Size{}) {
			t.Errorf("after lookup %d failed, the baseline is %v, with %v", n, got, err)
		}
	}
	for n := range schedulerLookups {
		if got, err := failingAt(n).scheduler(func() (bool, error) { return false, nil }); !errors.Is(err, errDown) || got != (Scheduler{}) {
			t.Errorf("after lookup %d failed, the scheduler is %+v, with %v", n, got, err)
		}
	}
}

func TestCaller(t *testing.T) {
	callerWith := func(conf http.HandlerFunc) (Caller, error) {
		mux := http.NewServeMux()
		mux.Handle("/ws/v1/cluster/userinfo", answer(200, `{"clusterUserInfo":{"rmLoginUser":"yarn","requestedUser":"etl"}}`))
		mux.Handle("/conf", conf)
		return resourceManager(t, mux).Caller(t.Context())
	}
	for admins, want := range map[string]bool{"ops,etl": true, "ops etl": false, "*": true} {
		got, err := callerWith(func(w http.ResponseWriter, r *http.Request) {
			name := r.FormValue("name")
			value := map[string]string{"yarn.http.policy": "HTTP_ONLY", "yarn.acl.enable": "TRUE", "yarn.admin.acl": admins}[name]
			answer(200, `{"property":{"key":"`+name+`","value":"`+value+`"}}`)(w, r)
		})
		check(t, err)
		equal(t, admins, got, Caller{Name: "etl", Admin: want})
	}
	got, err := callerWith(answer(403, ""))
	check(t, err)
	equal(t, "one who may not read /conf", got, Caller{Name: "etl"})
	_, err = callerWith(answer(500, ""))
	wantError(t, err, "read the caller's rights")
}
