package redisserver

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/headroom-scheduler/headroom/internal/config"
	"github.com/headroom-scheduler/headroom/temporal-dev/stack/process"
)

// Secured describes a real Redis that speaks only TLS, and wants a certificate of each client.
type Secured struct {
	Dir      string
	TLS      config.TLS
	Sentinel bool
	// Config has further lines of redis.conf, such as the users.
	Config []string
}

// StartSecured starts a Redis or a Sentinel, and waits until it listens.
func StartSecured(ctx context.Context, o Secured) (s *Server, address string, err error) {
	port, err := process.FreePort()
	if err != nil {
		return nil, "", err
	}
	lines := append([]string{
		"bind 127.0.0.1", "port 0", fmt.Sprint("tls-port ", port), "tls-replication yes",
		fmt.Sprintf("tls-cert-file %q\ntls-key-file %q\ntls-ca-cert-file %q", o.TLS.CertFile, o.TLS.KeyFile, o.TLS.CAFile),
	}, o.Config...)
	file := filepath.Join(o.Dir, "redis.conf")
	args := []string{file, "--save", "", "--repl-diskless-sync-delay", "0"}
	if o.Sentinel {
		args = []string{file, "--sentinel"}
	}
	if err := os.WriteFile(file, []byte(strings.Join(lines, "\n")+"\n"), 0o600); err != nil {
		return nil, "", err
	}
	address = fmt.Sprint("127.0.0.1:", port)
	s = &Server{URL: "rediss://" + address + "/0"}
	return s, address, s.startReal(ctx, o.Dir, address, args...)
}
