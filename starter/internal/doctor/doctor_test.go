package doctor

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/headroom-scheduler/headroom/internal/config"
	"github.com/headroom-scheduler/headroom/internal/node/guard"
	"github.com/headroom-scheduler/headroom/internal/yarn"
)

func expect(t *testing.T, f finding, want status, phrase string) {
	t.Helper()
	if f.Status != want || !strings.Contains(f.Detail, phrase) || (f.Remedy == "") != (want == ok) {
		t.Errorf("got %+v, want %s with %q", f, want, phrase)
	}
}

func TestClocks(t *testing.T) {
	asked := time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	for name, c := range map[string]struct {
		theirs, took time.Duration
		want         status
		phrase       string
	}{
		"a time that is cut to the second agrees": {-time.Second, 0, ok, "within"},
		"a slow answer is no skew":                {20 * time.Second, 25 * time.Second, ok, "within"},
		"seconds ahead are a warning":             {-10 * time.Second, 0, warn, "10s ahead of"},
		"minutes behind are a failure":            {2*time.Minute + time.Second, time.Second, fail, "2m0s behind"},
	} {
		t.Run(name, func(t *testing.T) {
			expect(t, judgeClock("Redis", asked, asked.Add(c.theirs), asked.Add(c.took)), c.want, c.phrase)
		})
	}
}

func TestOnlyAForeignPIDNamespaceFailsThePrivileges(t *testing.T) {
	findings := judgePrivileges(guard.Privileges{})
	expect(t, findings[0], fail, "pid namespace")
	for _, f := range append(findings[1:], judgePrivileges(guard.Privileges{SharePIDs: true})...) {
		expect(t, f, warn, "it ")
	}
}

func TestVersions(t *testing.T) {
	expect(t, judgeVersion("3.3.6-amzn-1"), ok, "3.3.6")
	expect(t, judgeVersion("3.2.4"), fail, "3.2.4")
}

func TestAStateDirIsCheckedAndNotMade(t *testing.T) {
	dir := t.TempDir()
	expect(t, checkStateDir(filepath.Join(dir, "a", "b")), ok, "can be written")
	if made, _ := os.ReadDir(dir); len(made) > 0 {
		t.Errorf("it made %v", made)
	}
	expect(t, checkStateDir(os.DevNull), fail, "not a directory")
	expect(t, checkStateDir(filepath.Join(os.DevNull, "state")), fail, "not a directory")
}

func TestAFailedListIsNotTakenForNoApplications(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/ws/v1/cluster/userinfo":
			fmt.Fprint(w, `{"clusterUserInfo": {"rmLoginUser": "yarn", "requestedUser": "headroom"}}`)
		case "/conf":
			w.WriteHeader(http.StatusForbidden)
		default:
			w.WriteHeader(http.StatusInternalServerError)
		}
	}))
	defer server.Close()
	access, err := yarn.Open(config.YARN{ResourceManagers: []string{server.URL}, User: "headroom"})
	if err != nil {
		t.Fatal(err)
	}
	rm, err := access.ResourceManager()
	if err != nil {
		t.Fatal(err)
	}
	expect(t, checkRights(t.Context(), rm, node), warn, "could not be tried")
}
