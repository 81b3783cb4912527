package yarn_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/headroom-scheduler/headroom/internal/config"
	"github.com/headroom-scheduler/headroom/internal/wire/sparkwire"
	"github.com/headroom-scheduler/headroom/internal/yarn"
)

func answeringAll(t *testing.T, status int, body string) *yarn.ResourceManager {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}))
	t.Cleanup(server.Close)
	access, err := yarn.Open(config.YARN{ResourceManagers: []string{server.URL}, User: "etl"})
	if err != nil {
		t.Fatal(err)
	}
	rm, err := access.ResourceManager()
	if err != nil {
		t.Fatal(err)
	}
	return rm
}

func TestTaggedApplicationsComeOldestFirstAndWithoutStrangers(t *testing.T) {
	got, err := answeringAll(t, http.StatusOK, `{"apps":{"app":[
		{"id":"application_1_3","startedTime":30,"applicationTags":"a,ours","state":"RUNNING","finalStatus":"FAILED"},
		{"id":"application_1_2","startedTime":20,"applicationTags":"ours-too","state":"RUNNING"},
		{"id":"application_1_1","startedTime":10,"applicationTags":"ours","state":"FINISHED","finalStatus":"FAILED","memorySeconds":7,"diagnostics":"why"}]}}`,
	).Tagged(t.Context(), "ours")
	want := []yarn.AppStatus{
		{ID: "application_1_1", Outcome: sparkwire.AppFailed, Ended: true, MBSeconds: 7, Diagnostics: "why"},
		{ID: "application_1_3", Outcome: sparkwire.AppUnknown},
	}
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Error(diff, err)
	}
}

func TestAnUnknownApplicationHasNotEnded(t *testing.T) {
	for status, body := range map[int]string{
		http.StatusNotFound: `{"RemoteException":{"message":"app with id: application_1_1 not found"}}`,
		http.StatusOK:       `{"app":{}}`,
	} {
		if appStatus, err := answeringAll(t, status, body).Status(t.Context(), "application_1_1"); err == nil || appStatus.Ended {
			t.Errorf("%s gives %+v", body, appStatus)
		}
	}
}
