package yarn

import (
	"net/http"
	"testing"
)

func TestHidden(t *testing.T) {
	const running, done, unknown, unreadable, failing = "container_1_0001_01_000001", "done", "unknown", "unreadable", "failing"
	mux := http.NewServeMux()
	for id, reply := range map[string]http.Handler{
		running:    answer(200, `{"container":{"id":"`+running+`","state":"RUNNING","totalMemoryNeededMB":512,"totalVCoresNeeded":2}}`),
		done:       answer(200, `{"container":{"state":"DONE"}}`),
		unreadable: answer(200, `{"container":{"state":"RUNNING"}}`),
		failing:    answer(500, ""),
	} {
		mux.Handle("/ws/v1/node/containers/"+id, reply)
	}
	nm := nodeManager(t, mux)

	hidden, err := nm.Hidden(t.Context(), []string{running, unknown, done})
	check(t, err)
	equal(t, "hidden", hidden, []Container{{running, "application_1_0001", "RUNNING", size(512, 2), false}})
	for _, id := range []string{unreadable, failing} {
		_, err := nm.Hidden(t.Context(), []string{running, id})
		wantError(t, err, "ask the NodeManager about "+id)
	}
}
