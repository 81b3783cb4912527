package yarn

import (
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/headroom-scheduler/headroom/internal/config"
)

func challenge(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("WWW-Authenticate", "Negotiate")
	w.WriteHeader(http.StatusUnauthorized)
}

func open(t *testing.T, settings config.YARN, reported ...string) *ResourceManager {
	t.Helper()
	access, err := Open(settings)
	check(t, err)
	rm, err := access.ResourceManager(reported...)
	check(t, err)
	return rm
}

func TestOnlyWhatTheConfigNamesIsLoggedInTo(t *testing.T) {
	// There is no such keytab, so an error that names it shows a login.
	const triedToLogIn = "absent.keytab"
	server := serve(t, http.HandlerFunc(challenge))
	for name, c := range map[string]struct {
		configured, globs []string
		rm, nm            string
	}{
		"both are named":        {[]string{server}, []string{"dn-*", "127.0.0.?"}, triedToLogIn, triedToLogIn},
		"the node is not named": {[]string{server}, []string{"dn-*"}, triedToLogIn, "add its host to yarn.kerberos.nodemanagers"},
		"an agent reported it":  {nil, []string{"*"}, "only an agent has named it", "only an agent has named it"},
	} {
		t.Run(name, func(t *testing.T) {
			login := config.Kerberos{Keytab: filepath.Join(t.TempDir(), triedToLogIn), NodeManagers: c.globs}
			rm := open(t, config.YARN{ResourceManagers: c.configured, Kerberos: login}, server)
			_, err := rm.Info(t.Context())
			wantError(t, err, c.rm)

			nm, err := rm.NodeManager(Node{HTTPAddress: strings.TrimPrefix(server, "http://")})
			check(t, err)
			_, err = nm.Info(t.Context())
			wantError(t, err, c.nm)
			_, err = rm.MasterLog(t.Context(), AppStatus{MasterLogs: server + "/node/containerlogs/container_1_1_1_1/etl"}, "stderr")
			wantError(t, err, c.nm)
		})
	}
}

func TestAReportedAddressIsNotCalledIfTheConfigHasOne(t *testing.T) {
	stranger := serve(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("it was called") }))
	_, err := open(t, config.YARN{ResourceManagers: []string{serve(t, answer(503, "down"))}}, stranger).Info(t.Context())
	wantError(t, err, "503")
}

func TestAStandbyThatCannotBeLoggedInToDoesNotHideTheActiveOne(t *testing.T) {
	t.Setenv("KRB5CCNAME", filepath.Join(t.TempDir(), "none"))
	_, err := resourceManager(t, http.HandlerFunc(challenge)).Info(t.Context())
	if wantError(t, err, "run kinit"); !errors.Is(err, ErrNotAllowed) {
		t.Errorf("%v is not ErrNotAllowed", err)
	}
	active := answer(200, `{"clusterInfo":{"startedOn":1,"haState":"ACTIVE","resourceManagerVersion":"3.4.3"}}`)
	_, err = resourceManager(t, http.HandlerFunc(challenge), active).Info(t.Context())
	check(t, err)
}

func TestAnUnknownAuthorityIsRefusedWithItsRemedy(t *testing.T) {
	server := httptest.NewUnstartedServer(answer(200, "{}"))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	_, err := open(t, config.YARN{ResourceManagers: []string{server.URL}}).Info(t.Context())
	wantError(t, err, "set yarn.ca_file")
}
