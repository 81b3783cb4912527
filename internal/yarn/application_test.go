package yarn

import (
	"io"
	"net/http"
	"sync/atomic"
	"testing"
	"time"
)

func TestApplication(t *testing.T) {
	const managed, master = `"priority":3,"queue":"etl","unmanagedApplication":false`, `{"containerId":"` + someContainer + `"}`
	known := Application{Priority: 3, Queue: "etl", Masters: []string{someContainer}}
	tagged := known
	tagged.Tags = []string{"a", "b:c"}

	for name, test := range map[string]struct {
		app, attempts string
		want          Application
		failure       string
	}{
		"no tags are not one empty tag":       {app: managed + `,"applicationTags":""`, attempts: master, want: known},
		"tags are split":                      {app: managed + `,"applicationTags":"a,b:c"`, attempts: master, want: tagged},
		"an attempt may await its master":     {app: managed, attempts: `[` + master + `,{"containerId":""}]`, want: known},
		"an unmanaged master is no container": {app: `"priority":3,"queue":"etl","unmanagedApplication":"true"`, want: Application{Priority: 3, Queue: "etl"}},
		"hidden masters are an error":         {app: managed, attempts: `[{"containerId":""}]`, failure: "yarn.admin.acl"},
		"so is a list of no attempts":         {app: managed, attempts: `[]`, failure: "names no master"},
		"and a missing priority":              {app: `"queue":"etl"`, attempts: master, failure: "lacks"},
		"and a missing queue":                 {app: `"priority":3`, attempts: master, failure: "lacks"},
	} {
		t.Run(name, func(t *testing.T) {
			mux := http.NewServeMux()
			mux.Handle(appPath(someApp), answer(200, `{"app":{`+test.app+`}}`))
			mux.Handle(appPath(someApp)+"/appattempts", answer(200, `{"appAttempts":{"appAttempt":`+test.attempts+`}}`))
			got, err := resourceManager(t, mux).Application(t.Context(), someApp)
			if test.failure != "" {
				wantError(t, err, test.failure)
			} else {
				check(t, err)
			}
			equal(t, "application", got, test.want)
		})
	}
}

// killable is an application that goes through states, one for each reading.
func killable(put http.Handler, states ...string) http.Handler {
	var read atomic.Int32
	mux := http.NewServeMux()
	mux.Handle("PUT "+appPath(someApp)+"/state", put)
	mux.HandleFunc("GET "+appPath(someApp)+"/state", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"state":"`+states[min(int(read.Add(1)), len(states))-1]+`"}`)
	})
	return mux
}

func TestKillApplication(t *testing.T) {
	accepted := answer(http.StatusAccepted, `{"state":"RUNNING"}`)
	for name, test := range map[string]struct {
		server  http.Handler
		failure string
	}{
		"ends in a while":       {killable(accepted, "RUNNING", "RUNNING", "KILLED"), ""},
		"has ended":             {killable(untouched(t), "FINISHED"), ""},
		"is forgotten":          {answer(404, `{"RemoteException":{"message":"app with id: `+someApp+` not found"}}`), ""},
		"does not end":          {killable(accepted, "RUNNING"), "still runs"},
		"is somebody else's":    {killable(answer(403, "Unauthorized"), "RUNNING"), "yarn.admin.acl"},
		"has no state":          {killable(untouched(t), ""), "lacks"},
		"is asked of no server": {answer(404, "no such page"), "404"},
	} {
		t.Run(name, func(t *testing.T) {
			rm := resourceManager(t, test.server)
			if test.failure == "" {
				check(t, rm.KillApplication(t.Context(), someApp, "why"))
				return
			}
			rm.applyTimeout = 50 * time.Millisecond
			wantError(t, rm.KillApplication(t.Context(), someApp, "why"), test.failure)
		})
	}
	wantError(t, resourceManager(t, untouched(t)).KillApplication(t.Context(), "", "why"), "not an application's id")
}
