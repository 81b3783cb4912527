package kerberos_test

import (
	"crypto/rand"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jcmturner/gokrb5/v8/keytab"
	"github.com/jcmturner/gokrb5/v8/service"
	"github.com/jcmturner/gokrb5/v8/spnego"

	"github.com/headroom-scheduler/headroom/internal/config"
	"github.com/headroom-scheduler/headroom/internal/yarn/kerberos"
	"github.com/headroom-scheduler/headroom/tests/prereq"
	"github.com/headroom-scheduler/headroom/tests/rig/kdc"
)

// realm is a real KDC, and a stand-in for a Hadoop daemon that checks its tickets. tests/secured has the real daemon.
type realm struct {
	*kdc.KDC
	t        *testing.T
	dir, url string
	settings config.Kerberos

	mu     sync.Mutex
	cookie string
	logins int
	bodies []string
}

func newRealm(t *testing.T, name string, ticketLife time.Duration) *realm {
	t.Helper()
	if err := kdc.Check(); err != nil {
		prereq.Missing(t, "MIT Kerberos ("+err.Error()+")")
	}
	r := &realm{t: t, dir: t.TempDir(), cookie: rand.Text()}
	var err error
	r.KDC, err = kdc.Create(t.Context(), r.dir, name)
	check(t, err)
	t.Cleanup(r.Kill)
	r.settings = config.Kerberos{Keytab: filepath.Join(r.dir, "headroom.keytab"), Config: r.Config}
	check(t, r.Add(t.Context(), "headroom", r.settings.Keytab, ticketLife))
	check(t, r.Add(t.Context(), "HTTP/127.0.0.1", r.serverKeytab(), time.Hour))
	server := httptest.NewServer(r)
	t.Cleanup(server.Close)
	r.url = server.URL
	return r
}

func (r *realm) serverKeytab() string { return filepath.Join(r.dir, "http.keytab") }

func (r *realm) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	r.mu.Lock()
	defer r.mu.Unlock()
	act := func(_ http.ResponseWriter, req *http.Request) {
		body, _ := io.ReadAll(req.Body)
		r.bodies = append(r.bodies, string(body))
	}
	if req.Header.Get("Cookie") == `hadoop.auth="u=headroom&s=`+r.cookie+`"` {
		act(w, req)
		return
	}
	keys, err := keytab.Load(r.serverKeytab())
	if err != nil {
		r.t.Error(err)
	}
	spnego.SPNEGOKRB5Authenticate(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		r.logins++
		w.Header().Set("Set-Cookie", `hadoop.auth="u=headroom&s=`+r.cookie+`"; Path=/; HttpOnly`)
		act(w, req)
	}), keys, service.MaxClockSkew(2*time.Second), service.DecodePAC(false)).ServeHTTP(w, req)
}

// restart makes the server forget its cookie.
func (r *realm) restart() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.cookie = rand.Text()
}

func (r *realm) session() *kerberos.Session { return kerberos.NewSession(r.settings, "127.0.0.1") }

func (r *realm) post(s *kerberos.Session) error {
	req, err := http.NewRequestWithContext(r.t.Context(), http.MethodPost, r.url, strings.NewReader("resize"))
	check(r.t, err)
	resp, err := s.Do(http.DefaultClient, req)
	if err != nil {
		return err
	}
	if resp.StatusCode != http.StatusOK {
		r.t.Errorf("the server answered %s", resp.Status)
	}
	return resp.Body.Close()
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got the error %v, want one that says %q", err, text)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for start := time.Now(); !holds(); time.Sleep(100 * time.Millisecond) {
		if time.Since(start) > time.Minute {
			t.Fatal("gave up waiting until " + what)
		}
	}
}
