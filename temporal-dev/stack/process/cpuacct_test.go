package process

import (
	"errors"
	"os"
	"regexp"
	"testing"

	"github.com/headroom-scheduler/headroom/tests/prereq"
)

func TestAsRootAccountCPU(t *testing.T) {
	cgroup, err := NewCgroup("headroom-test", 32)
	if err != nil {
		prereq.Missing(t, "a memory cgroup: "+err.Error())
	}
	t.Cleanup(func() { check(t, cgroup.Remove()) })
	if err := cgroup.AccountCPU(); err != nil {
		prereq.Missing(t, "a cpuacct cgroup: "+err.Error())
	}

	p, log := shell(t, "cat /proc/self/cgroup", cgroup)
	check(t, p.Wait())
	if !regexp.MustCompile(`(?m)(^0:|cpuacct[^:]*):` + regexp.QuoteMeta(cgroup.Path()) + `$`).MatchString(Tail(log)) {
		t.Errorf("CPU time is not accounted at %s:\n%s", cgroup.Path(), Tail(log))
	}
	made := cgroup.cpuDirs
	check(t, cgroup.Remove())
	for _, dir := range made {
		if _, err := os.Stat(dir); !errors.Is(err, os.ErrNotExist) {
			t.Errorf("after Remove, %s gives %v", dir, err)
		}
	}
}
