package yarn

import (
	"errors"
	"net/http"
	"testing"
	"time"
)

const (
	someApp       = "application_1700_0042"
	someContainer = "container_e17_1700_0042_02_000003"
)

// untouched is a second ResourceManager that no request must reach.
func untouched(t *testing.T) http.HandlerFunc {
	return func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s %s was sent", r.Method, r.URL.Path) }
}

func TestPreempt(t *testing.T) {
	server := load(t, faultVersion, "resize", "rm")
	node, err := resourceManager(t, answer(http.StatusTemporaryRedirect, ""), server).Preempt(t.Context(), server.nodeID, size(6144, 12))
	check(t, err)
	equal(t, "capacity", node.Capacity, size(6144, 12))
	equal(t, "posts", server.posted(), []string{`{"resource":{"memory":6144,"vCores":12},"overCommitTimeout":0}`})
}

func TestPreemptRefusesBeforeItPosts(t *testing.T) {
	for scene, want := range map[string]string{"resize": "has that size already", "decommissioning": "is decommissioning"} {
		server := load(t, faultVersion, scene, "rm")
		_, err := resourceManager(t, server).Preempt(t.Context(), server.nodeID, size(4096, 8))
		wantError(t, err, want)
		equal(t, "posts", server.posted(), nil)
	}
	_, err := resourceManager(t, untouched(t)).Preempt(t.Context(), "localhost:1", size(0, 8))
	wantError(t, err, "between 1 and")
}

func TestPreemptPostsOnce(t *testing.T) {
	for name, failure := range map[string]http.HandlerFunc{
		"hangs up": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"breaks":   answer(500, ""),
	} {
		t.Run("to one that "+name, func(t *testing.T) {
			server, posts := load(t, faultVersion, "resize", "rm"), make(chan struct{}, 10)
			rm := resourceManager(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.Method == http.MethodGet {
					server.ServeHTTP(w, r)
					return
				}
				posts <- struct{}{}
				failure(w, r)
			}), untouched(t))
			_, err := rm.Preempt(t.Context(), server.nodeID, size(6144, 12))
			wantError(t, err, "preempt "+server.nodeID)
			equal(t, "posts", len(posts), 1)
		})
	}
}

func TestGrantedAt(t *testing.T) {
	grantedAt := func(reply http.Handler) (time.Time, error) {
		mux := http.NewServeMux()
		mux.Handle("GET /ws/v1/cluster/apps/"+someApp+"/appattempts/appattempt_1700_0042_000002/containers/"+someContainer, reply)
		return resourceManager(t, mux, untouched(t)).GrantedAt(t.Context(), someContainer)
	}
	for _, body := range []string{`{"startedTime":"1700000000123"}`, `{"container":{"startedTime":1700000000123}}`} {
		at, err := grantedAt(answer(200, body))
		check(t, err)
		equal(t, body, at.UnixMilli(), 1700000000123)
	}
	_, err := grantedAt(answer(200, `{"startedTime":"0"}`))
	wantError(t, err, "lacks the time")
	_, err = grantedAt(answer(503, `{"RemoteException":{"message":"User headroom does not have privilege to see this application"}}`))
	wantError(t, err, "yarn.admin.acl")
	for body, gone := range map[string]bool{`{"RemoteException":{"message":"` + someContainer + ` doesn't exist"}}`: true, "no such page": false} {
		_, err = grantedAt(answer(404, body))
		equal(t, "gone, by "+body, errors.Is(err, ErrContainerGone), gone)
	}
}
