// Package kdc runs MIT's Kerberos server on loopback, with a realm of its own. It needs no root.
package kdc

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/headroom-scheduler/headroom/temporal-dev/stack/process"
)

const startTimeout = time.Minute

// KDC is the server of one realm.
type KDC struct {
	Realm   string
	Address string
	// Config is a krb5.conf for clients.
	Config string

	dir     string
	current *process.Process
}

// Check says what this machine lacks to run a KDC, if anything.
func Check() error {
	var missing error
	for _, name := range []string{"krb5kdc", "kdb5_util", "kadmin.local", "kinit"} {
		if _, err := exec.LookPath(program(name)); err != nil {
			missing = errors.Join(missing, err)
		}
	}
	return missing
}

// program finds the servers' programs too, which are in the sbin beside kinit's bin.
func program(name string) string {
	kinit, _ := exec.LookPath("kinit") // without it, nothing is found there
	if path, err := exec.LookPath(filepath.Join(filepath.Dir(kinit), "..", "sbin", name)); kinit != "" && err == nil {
		return path
	}
	return name
}

// Create makes an empty realm in dir, and starts its server.
func Create(ctx context.Context, dir, realm string) (*KDC, error) {
	port, err := process.FreePort()
	if err != nil {
		return nil, err
	}
	k := &KDC{Realm: realm, Address: fmt.Sprintf("127.0.0.1:%d", port), Config: filepath.Join(dir, "krb5.conf"), dir: dir}
	// Servers honour a ticket for clockskew after its end, which is five minutes by default.
	client := fmt.Sprintf(`[libdefaults]
default_realm = %[1]s
dns_lookup_kdc = false
dns_canonicalize_hostname = fallback
renew_lifetime = 7d
clockskew = 10
[realms]
%[1]s = {
kdc = %[2]s
}
`, realm, k.Address)
	server := fmt.Sprintf(`[kdcdefaults]
kdc_listen = %[2]s
kdc_tcp_listen = %[2]s
[realms]
%[1]s = {
database_name = %[3]s/principal
key_stash_file = %[3]s/stash
max_renewable_life = 7d
default_principal_flags = +preauth
}
[logging]
kdc = FILE:%[3]s/kdc.log
`, realm, k.Address, dir)
	err = errors.Join(os.WriteFile(k.Config, []byte(client), 0o644), os.WriteFile(filepath.Join(dir, "kdc.conf"), []byte(server), 0o644))
	if err == nil {
		err = k.run(ctx, "kdb5_util", "create", "-s", "-r", realm, "-P", rand.Text())
	}
	if err == nil {
		err = k.Start(ctx)
	}
	return k, err
}

func (k *KDC) env() []string {
	return []string{"KRB5_CONFIG=" + k.Config, "KRB5_KDC_PROFILE=" + filepath.Join(k.dir, "kdc.conf")}
}

func (k *KDC) run(ctx context.Context, name string, args ...string) error {
	cmd := exec.CommandContext(ctx, program(name), args...)
	cmd.Env = append(cmd.Environ(), k.env()...)
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w: %s", name, err, output)
	}
	return nil
}

// Admin runs one command of kadmin.
func (k *KDC) Admin(ctx context.Context, words ...string) error {
	return k.run(ctx, "kadmin.local", append([]string{"-p", "operator"}, words...)...)
}

// Add makes a principal whose tickets last so long, and adds its keys to a keytab.
func (k *KDC) Add(ctx context.Context, principal, keytab string, life time.Duration) error {
	if err := k.Admin(ctx, "addprinc", "-randkey", "-maxlife", fmt.Sprintf("%.0f seconds", life.Seconds()), principal); err != nil {
		return err
	}
	return k.Rekey(ctx, principal, keytab)
}

// Rekey gives a principal new keys, and adds them to a keytab. The old ones no longer work.
func (k *KDC) Rekey(ctx context.Context, principal, keytab string) error {
	return k.Admin(ctx, "ktadd", "-k", keytab, principal)
}

// Kinit logs a principal in as a user would, and returns the value for KRB5CCNAME.
func (k *KDC) Kinit(ctx context.Context, principal, keytab string) (string, error) {
	cache := "FILE:" + filepath.Join(k.dir, "tickets-"+rand.Text())
	return cache, k.run(ctx, "kinit", "-c", cache, "-k", "-t", keytab, principal)
}

// Granted counts the tickets for services that a principal has been given.
func (k *KDC) Granted(principal string) (count int) {
	log, _ := os.ReadFile(filepath.Join(k.dir, "kdc.log")) // none yet means no tickets
	for line := range strings.Lines(string(log)) {
		if strings.Contains(line, "TGS_REQ") && strings.Contains(line, "ISSUE") && strings.Contains(line, " "+principal+"@") {
			count++
		}
	}
	return count
}

// Start starts the server again after Kill, and waits until it listens.
func (k *KDC) Start(ctx context.Context) (err error) {
	k.current, err = process.Start(process.Spec{
		Name: "krb5kdc", Path: program("krb5kdc"), Args: []string{"-n"}, Env: k.env(), LogFile: filepath.Join(k.dir, "kdc.log"),
	})
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", k.Address)
		if err == nil {
			return conn.Close()
		}
		select {
		case <-time.After(20 * time.Millisecond):
			continue
		case <-k.current.Done():
		case <-ctx.Done():
		}
		k.Kill()
		return k.current.Explain(err)
	}
}

// Kill crashes the server.
func (k *KDC) Kill() { k.current.Kill() }

// Signal sends the server a signal.
func (k *KDC) Signal(signal os.Signal) error { return k.current.Signal(signal) }
