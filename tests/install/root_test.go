package install

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"testing"

	"github.com/headroom-scheduler/headroom/tests/prereq"
	"github.com/headroom-scheduler/headroom/tests/stack"
)

// standInSystemctl only notes its calls: no systemd runs in a scratch root.
const standInSystemctl = "#!/bin/sh\necho \"$*\" >>/systemctl.log\n"

// root is a scratch root, into which a real package manager installs. That runs the package's scripts under chroot.
type root struct {
	dir string
	manager
}

// manager has a package manager's command lines.
type manager struct {
	extension      string
	command        func(dir string) []string
	install, purge []string
}

var dpkg = manager{
	extension: ".deb",
	command: func(dir string) []string {
		return []string{"dpkg", "--root", dir, "--log", filepath.Join(dir, "dpkg.log"), "--force-bad-path"}
	},
	install: []string{"--install"}, purge: []string{"--purge", "headroom"},
}

// newRoot makes a root with copies of the programs that the scripts call.
func newRoot(t *testing.T, m manager) root {
	t.Helper()
	r := root{t.TempDir(), m}
	programs := []string{"sh", "sha256sum", "cut", "mkdir", "cp", "mv", "ln", "rm", "systemd-sysusers"}
	prereq.Linux(t)
	prereq.Programs(t, append(programs, "ldd", m.command(r.dir)[0])...)
	if os.Geteuid() != 0 {
		prereq.Missing(t, "root, for chroot")
	}
	for _, dir := range []string{"bin", "dev", "etc", "run/systemd/system", "var/tmp", "var/lib/dpkg"} {
		stack.Check(t, os.MkdirAll(r.path(dir), 0o755))
	}
	for _, name := range programs {
		program := stack.Must(exec.LookPath(name))(t)
		run(t, nil, "cp", program, r.path("bin"))
		libraries := regexp.MustCompile(`/\S+`).FindAllString(run(t, nil, "ldd", program), -1)
		run(t, nil, "cp", append([]string{"--dereference", "--parents", "--target-directory", r.dir}, libraries...)...)
	}
	r.write(t, "bin/systemctl", standInSystemctl)
	return r
}

func (r root) path(name string) string { return filepath.Join(r.dir, name) }

func (r root) write(t *testing.T, name, text string) {
	t.Helper()
	stack.Check(t, os.WriteFile(r.path(name), []byte(text), 0o755))
}

func (r root) has(name string) bool {
	_, err := os.Lstat(r.path(name))
	return err == nil
}

// manage runs the package manager.
func (r root) manage(t *testing.T, env []string, args ...string) stack.Outcome {
	t.Helper()
	command := append(r.command(r.dir), args...)
	return stack.Run(t, append(env, "PATH="+os.Getenv("PATH")+":/bin"), "", command[0], command[1:]...)
}

// installFrom installs, or upgrades to, the one package in a directory.
func (r root) installFrom(t *testing.T, dir string) stack.Outcome {
	t.Helper()
	return r.manage(t, nil, append(r.install, only(t, dir, "*"+r.extension))...)
}

// systemctl returns the calls that the stand-in has had since it was last asked.
func (r root) systemctl(t *testing.T) string {
	t.Helper()
	calls, _ := os.ReadFile(r.path("systemctl.log")) // there is none before the first call
	r.write(t, "systemctl.log", "")
	return string(calls)
}

// pack returns a directory with this machine's packages of a version.
func pack(t *testing.T, version, jar string) string {
	t.Helper()
	prereq.Programs(t, "nfpm", "tar", "install")
	dir := t.TempDir()
	run(t, nil, filepath.Join(stack.Root(t), "deploy/packages/pack.sh"), version, runtime.GOARCH, stack.Binary(t, "headroom"), jar, dir)
	return dir
}

func only(t *testing.T, dir, pattern string) string {
	t.Helper()
	found := stack.Must(filepath.Glob(filepath.Join(dir, pattern)))(t)
	if len(found) != 1 {
		t.Fatalf("%s has %v, want one %s", dir, found, pattern)
	}
	return found[0]
}
