package install

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/headroom-scheduler/headroom/internal/config"
	"github.com/headroom-scheduler/headroom/internal/wire/policywire"
	"github.com/headroom-scheduler/headroom/tests/prereq"
	"github.com/headroom-scheduler/headroom/tests/stack"
)

const (
	program    = "opt/headroom/headroom"
	jarLink    = "opt/headroom/headroom-spark.jar"
	configFile = "etc/headroom/headroom.yaml"
	restart    = "try-restart headroom-agent.service headroom-worker.service"
)

func TestTheDebianPackage(t *testing.T) {
	t.Parallel()
	livePackageLife(t, dpkg)
}

// standInJar is a file whose text tells its release.
func standInJar(t *testing.T, text string) string {
	t.Helper()
	jar := filepath.Join(t.TempDir(), "jar")
	stack.Check(t, os.WriteFile(jar, []byte(text), 0o644))
	return jar
}

// livePackageLife installs, upgrades and removes the package on a host where no agent runs.
func livePackageLife(t *testing.T, m manager) {
	r := newRoot(t, m)
	candidate, release := pack(t, "1.0.0-rc1", standInJar(t, "first")), pack(t, "v1.0.0", standInJar(t, "second"))
	var firstJar string
	step := func(name string, do func(*testing.T)) {
		if !t.Run(name, do) {
			t.FailNow()
		}
	}

	step("an installation starts nothing, and is in shadow mode", func(t *testing.T) {
		expect(t, r.installFrom(t, candidate), 0)
		if calls := r.systemctl(t); calls != "daemon-reload\n"+restart+"\n" {
			t.Errorf("systemctl was called with:\n%s", calls)
		}
		if cfg := stack.Must(config.Load(r.path(configFile)))(t); !cfg.HasMode || cfg.Policy.Mode != policywire.Shadow {
			t.Errorf("the mode is %s", cfg.Policy.Mode)
		}
		if mode := stack.Must(os.Stat(r.path("etc/headroom/headroom.env")))(t).Mode(); mode != 0o600 {
			t.Errorf("the file for secrets has mode %v", mode)
		}
		if users := read(t, r.path("etc/passwd")); !strings.Contains(users, "headroom:") {
			t.Errorf("the worker has no user in:\n%s", users)
		}
		firstJar = stack.Must(filepath.EvalSymlinks(r.path(jarLink)))(t)
	})

	step("systemd accepts the units", func(t *testing.T) {
		prereq.Programs(t, "systemd-analyze")
		run(t, nil, "cp", "/bin/kill", r.path("bin"))
		r.write(t, "usr/lib/systemd/system/sysinit.target", "[Unit]\n")
		for _, unit := range []string{"headroom-agent.service", "headroom-worker.service"} {
			// It reports an unknown key without failing.
			if o := stack.Run(t, nil, "", "systemd-analyze", "verify", "--root", r.dir, unit); o.Status != 0 || strings.Contains(o.Stderr, "headroom") {
				t.Errorf("%s: %+v", unit, o)
			}
		}
	})

	step("an upgrade restarts the services, and keeps the config and the old jar", func(t *testing.T) {
		r.write(t, configFile, "cluster: mine\n")
		upgrade := r.installFrom(t, release)
		expect(t, upgrade, 0)
		if text := upgrade.Stdout + upgrade.Stderr; strings.Contains(text, "downgrading") || strings.Contains(text, "no agent has run") {
			t.Errorf("it was no plain upgrade:\n%s", text)
		}
		if calls := r.systemctl(t); calls != "daemon-reload\n"+restart+"\n" {
			t.Errorf("systemctl was called with:\n%s", calls)
		}
		if old, now, cfg := read(t, firstJar), read(t, r.path(jarLink)), read(t, r.path(configFile)); old != "first" || now != "second" || cfg != "cluster: mine\n" {
			t.Errorf("the old jar is %q, the link leads to %q, and the config is %q", old, now, cfg)
		}
	})

	step("a config that the new release refuses leaves the old agent running", func(t *testing.T) {
		r.write(t, configFile, "clustre: mine\n")
		expect(t, r.installFrom(t, release), 0, "clustre", "not restarted")
		if calls := r.systemctl(t); strings.Contains(calls, "restart") {
			t.Errorf("systemctl was called with:\n%s", calls)
		}
	})

	step("a removal stops if the node cannot be retired", func(t *testing.T) {
		expect(t, r.manage(t, nil, r.purge...), 1, "clustre", "not removed", "HEADROOM_RETIRE=no")
		if calls := r.systemctl(t); calls != "" || !r.has(program) {
			t.Errorf("the program is there: %v; systemctl was called with:\n%s", r.has(program), calls)
		}
	})

	step("a removal leaves the jars", func(t *testing.T) {
		r.write(t, configFile, "")
		expect(t, r.manage(t, nil, r.purge...), 0, "no agent has run")
		if calls := r.systemctl(t); calls != "disable --now headroom-agent.service headroom-worker.service\ndaemon-reload\n" {
			t.Errorf("systemctl was called with:\n%s", calls)
		}
		for _, name := range []string{program, "usr/bin/headroom", configFile, "usr/lib/systemd/system/headroom-agent.service"} {
			if r.has(name) {
				t.Errorf("%s is left", name)
			}
		}
		if old, now := read(t, firstJar), read(t, r.path(jarLink)); old != "first" || now != "second" {
			t.Errorf("the old jar is %q, and the link leads to %q", old, now)
		}
	})

	step("an operator can remove it without retiring", func(t *testing.T) {
		expect(t, r.installFrom(t, release), 0)
		r.write(t, configFile, "clustre: mine\n")
		expect(t, r.manage(t, []string{"HEADROOM_RETIRE=no"}, r.purge...), 0)
		if r.has(program) {
			t.Error("the program is left")
		}
	})
}
