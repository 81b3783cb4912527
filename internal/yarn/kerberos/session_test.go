package kerberos_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/headroom-scheduler/headroom/internal/config"
	"github.com/headroom-scheduler/headroom/internal/yarn/kerberos"
)

const home = "EXAMPLE.TEST"

func TestOneLoginServesManyRequestsAndOneTicketManyLogins(t *testing.T) {
	t.Parallel()
	r := newRealm(t, home, time.Hour)
	s := r.session()
	for range 3 {
		check(t, r.post(s))
	}
	if want := []string{"resize", "resize", "resize"}; r.logins != 1 || !slices.Equal(r.bodies, want) {
		t.Errorf("%d logins, and the server acted on %q", r.logins, r.bodies)
	}
	r.Kill()
	r.restart()
	check(t, r.post(s))
	if r.logins != 2 {
		t.Errorf("%d logins", r.logins)
	}
}

func TestCallersShareOneTripToTheKDC(t *testing.T) {
	t.Parallel()
	r := newRealm(t, home, time.Hour)
	s := r.session()
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() {
			if err := r.post(s); err != nil {
				t.Error(err)
			}
		})
	}
	callers.Wait()
	if granted := r.Granted("headroom"); granted != 1 {
		t.Errorf("%d tickets", granted)
	}
}

func TestTicketsAreReplacedBeforeTheyEndAndAfterAnOutage(t *testing.T) {
	t.Parallel()
	r := newRealm(t, home, 8*time.Second)
	s := r.session()
	eventually(t, "a third ticket is granted", func() bool {
		r.restart()
		check(t, r.post(s))
		return r.Granted("headroom") >= 3
	})

	r.Kill()
	var err error
	eventually(t, "the last ticket has ended", func() bool { r.restart(); err = r.post(s); return err != nil })
	wantError(t, err, "check that the KDC is up")
	check(t, r.Start(t.Context()))
	eventually(t, "it has logged in again", func() bool { return r.post(s) == nil })
}

func TestASilentKDCDoesNotOutlastTheRequest(t *testing.T) {
	t.Parallel()
	r := newRealm(t, home, time.Hour)
	check(t, r.Signal(syscall.SIGSTOP))
	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, r.url, http.NoBody)
	check(t, err)
	_, err = r.session().Do(http.DefaultClient, req) //nolint:bodyclose // There is no reply.
	if !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestNewKeysNeedNoRestart(t *testing.T) {
	t.Parallel()
	r := newRealm(t, home, time.Hour)
	s := r.session()
	check(t, r.post(s))

	fresh := filepath.Join(r.dir, "fresh.keytab")
	check(t, r.Rekey(t.Context(), "headroom", fresh))
	wantError(t, r.post(r.session()), "the keytab is out of date")
	check(t, os.Rename(fresh, r.settings.Keytab))

	check(t, os.Remove(r.serverKeytab()))
	check(t, r.Rekey(t.Context(), "HTTP/127.0.0.1", r.serverKeytab()))
	r.restart()
	if err := r.post(s); !errors.Is(err, kerberos.ErrRefused) {
		t.Errorf("the ticket for the server's old key gave %v", err)
	}
	eventually(t, "it has a ticket for the new key", func() bool { return r.post(s) == nil })
}

func TestThePrincipalIsChosenFromTheKeytab(t *testing.T) {
	t.Parallel()
	r := newRealm(t, home, time.Hour)
	own := "headroom/" + kerberos.LocalHost()
	check(t, r.Add(t.Context(), own, r.settings.Keytab, time.Hour))
	r.settings.Principal = "headroom/_HOST"
	check(t, r.post(r.session()))
	if r.Granted(own) != 1 {
		t.Errorf("%s got no ticket", own)
	}
	r.settings.Principal = "yarn@" + home
	wantError(t, r.post(r.session()), "one of headroom@"+home+", "+own+"@"+home)
	r.settings.Principal = ""
	wantError(t, r.post(kerberos.NewSession(r.settings, "rm.example.test")), "by the host name in its principal")
}

func TestAServerInAnotherRealm(t *testing.T) {
	t.Parallel()
	users, cluster := newRealm(t, home, time.Hour), newRealm(t, "HADOOP.TEST", time.Hour)
	for _, r := range []*realm{users, cluster} {
		check(t, r.Admin(t.Context(), "addprinc", "-pw", "trust", "krbtgt/HADOOP.TEST@"+home))
	}
	conf, err := os.ReadFile(users.Config)
	check(t, err)
	users.settings.Config = filepath.Join(users.dir, "both.conf")
	conf = fmt.Appendf(conf, "HADOOP.TEST = {\nkdc = %s\n}\n[domain_realm]\n127.0.0.1 = HADOOP.TEST\n", cluster.Address)
	check(t, os.WriteFile(users.settings.Config, conf, 0o644))
	check(t, cluster.post(users.session()))
}

func TestAUsersOwnTickets(t *testing.T) {
	r := newRealm(t, home, time.Hour)
	cache, err := r.Kinit(t.Context(), "headroom", r.settings.Keytab)
	check(t, err)
	r.settings = config.Kerberos{}
	t.Setenv("KRB5_CONFIG", r.Config)
	t.Setenv("KRB5CCNAME", cache)
	check(t, r.post(r.session()))

	check(t, os.Truncate(strings.TrimPrefix(cache, "FILE:"), 100))
	for _, name := range []string{cache, "KEYRING:persistent:1000"} {
		t.Setenv("KRB5CCNAME", name)
		if err := r.post(r.session()); !errors.Is(err, kerberos.ErrNoTickets) {
			t.Errorf("%s gave %v", name, err)
		}
	}
}

func TestADamagedKeytabIsNotQuoted(t *testing.T) {
	t.Parallel()
	r := newRealm(t, home, time.Hour)
	whole, err := os.ReadFile(r.settings.Keytab)
	check(t, err)
	for _, length := range []int{0, 1, 2, 20, len(whole) - 10} {
		check(t, os.WriteFile(r.settings.Keytab, whole[:length], 0o600))
		want := fmt.Sprintf("log in to %s by Kerberos: %s is not a keytab, or not a whole one; `klist -k` must list it", r.url, r.settings.Keytab)
		if err := r.post(r.session()); err == nil || err.Error() != want {
			t.Errorf("%d bytes gave %q", length, err)
		}
	}
}

func TestNoKrb5ConfEndsTheProcess(t *testing.T) {
	t.Parallel()
	r := newRealm(t, home, time.Hour)
	text, err := os.ReadFile(r.settings.Config)
	check(t, err)
	r.settings.Config = filepath.Join(r.dir, "other.conf")

	nested := strings.Replace(string(text), "= {\n", "= {\n auth_to_local_names = {\n  etl = yarn\n }\n", 1)
	check(t, os.WriteFile(r.settings.Config, []byte(nested), 0o644))
	if check(t, r.post(r.session())); nested == string(text) {
		t.Error("no block was nested")
	}
	check(t, os.WriteFile(r.settings.Config, []byte("[realms]\nR = { kdc = x }\n"), 0o644))
	wantError(t, r.post(r.session()), "set yarn.kerberos.config")
}
