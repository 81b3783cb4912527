package stack

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/headroom-scheduler/headroom/temporal-dev/stack/process"
	"github.com/headroom-scheduler/headroom/tests/prereq"
)

// StartOnPostgres is StartSimulated with Temporal on a real PostgreSQL. It has no
// namespace until `headroom setup` has run, and no Worker: see AddWorker.
func StartOnPostgres(tb testing.TB, nodes int, o Options) *Stack {
	tb.Helper()
	s := newStack(tb, o)
	postgres := s.startPostgres()
	s.StartRedis()
	tb.Cleanup(func() { s.Redis.Kill() })
	s.Configure(o.Config)
	s.Temporal = s.daemon("temporal", Binary(tb, "temporal-dev"), func() bool { return strings.Contains(s.Temporal.Log(), s.TemporalAddress()) },
		"--temporal-only", "--postgres", postgres, "--data", filepath.Join(s.Dir, "temporal"),
		"--port", fmt.Sprint(s.ports.temporal), "--history-limit", fmt.Sprint(o.HistoryLimit))
	s.Temporal.Start()
	s.prepareSimulator(nodes, false)
	return s
}

// startPostgres returns the server's host:port.
func (s *Stack) startPostgres() string {
	tb := s.TB
	tb.Helper()
	prereq.Programs(tb, "initdb", "postgres", "pg_isready", "setpriv")
	data, port := filepath.Join(s.Dir, "postgres"), fmt.Sprint(Must(process.FreePort())(tb))
	Check(tb, os.Mkdir(data, 0o700))
	as := []string{"--pdeathsig=keep"}
	if os.Geteuid() == 0 {
		// PostgreSQL does not run as root. Its programs and its data may lie beneath directories that only root can enter.
		const nobody = 65534
		Check(tb, os.Chown(data, nobody, nobody))
		as = append(as, fmt.Sprint("--reuid=", nobody), fmt.Sprint("--regid=", nobody), "--clear-groups",
			"--securebits=+no_setuid_fixup", "--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search")
	}
	const user = "--username=temporal"
	if o := Run(tb, nil, "", "setpriv", append(as, "initdb", "--pgdata", data, user, "--auth=trust", "--no-sync", "--encoding=UTF8", "--no-locale")...); o.Status != 0 {
		tb.Fatalf("initdb: %+v", o)
	}
	up := func() bool {
		return Run(tb, nil, "", "pg_isready", "--host=127.0.0.1", "--port="+port, user).Status == 0
	}
	server := s.daemon("postgres", "setpriv", up, append(as, "postgres", "-D", data, "-h", "127.0.0.1", "-p", port, "-k", "", "-c", "fsync=off")...)
	server.Start()
	// A killed server would leave its shared memory behind.
	tb.Cleanup(func() { Check(tb, server.Stop()) })
	return "127.0.0.1:" + port
}

// AddWorker returns a further worker, with a port and a state_dir of its own. It is not started.
func (s *Stack) AddWorker(name string) (worker *Daemon) {
	s.TB.Helper()
	own := *s
	own.Dir, own.ports.worker = s.TB.TempDir(), Must(process.FreePort())(s.TB)
	own.Configure(s.options.Config)
	worker = s.daemon(name, Binary(s.TB, "headroom"), func() bool { return worker.Ready() }, "worker", "--config", own.ConfigFile())
	worker.port = own.ports.worker
	return worker
}

// UseCommand has the daemon run another command from its next start, in a directory.
func (d *Daemon) UseCommand(dir string, command ...string) {
	d.spec.Dir, d.spec.Path, d.spec.Args = dir, command[0], command[1:]
}
