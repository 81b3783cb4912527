//go:build matrix

package install

import "testing"

var rpm = manager{
	extension: ".rpm",
	// The root's database does not know its /bin/sh.
	command: func(dir string) []string {
		return []string{"rpm", "--root", dir, "--dbpath", "/var/lib/rpm", "--nodeps"}
	},
	install: []string{"--upgrade", "--replacepkgs"}, purge: []string{"--erase", "headroom"},
}

func TestTheRPM(t *testing.T) { livePackageLife(t, rpm) }
