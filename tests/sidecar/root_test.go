package sidecar

import (
	"slices"
	"testing"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/temporal-dev/stack/hadoop"
	"github.com/headroom-scheduler/headroom/tests/stack"
)

// runtimeDefault has the capabilities that containerd gives a container which drops none.
const runtimeDefault = ",+chown,+dac_override,+fowner,+fsetid,+kill,+setgid,+setuid,+setpcap,+net_bind_service,+net_raw,+sys_chroot,+mknod,+audit_write,+setfcap"

func TestANodeManagerWithCapabilitiesIsOvercommittedAndGuarded(t *testing.T) {
	t.Parallel()
	s := newFixture(t)
	s.schedule("nm-root")
	s.must("limits", "--memory", "2GiB", "--wait", stack.Timeout.String())
	s.nodeManagerSpec.Env = append(s.nodeManagerSpec.Env, "CAPABILITIES="+runtimeDefault)
	s.nodeManager = s.run(t, s.nodeManagerSpec)
	s.Eventually("the sidecar has found it", func() bool { return s.must("status").NodeManager && s.capacity() > 0 })

	job := s.Submit(8, wire.Size{Memory: 256, VCores: 1}, "-memory", "40")
	s.Eventually("it runs more than its baseline", func() bool { node, _ := s.inYARN(); return node.Containers >= 9 })
	if got := s.must("status"); got.Physical.Memory != usable(limit) {
		t.Errorf("the status is %+v", got)
	}

	// The kernel's limit stays, so only Headroom has a reason to kill.
	s.must("limits", "--memory", "600MiB")
	s.Eventually("it has evicted", func() bool {
		return slices.ContainsFunc(stack.Must(job.Exits())(t), func(e hadoop.Exit) bool { return e.Status != hadoop.ExitAborted })
	})
}
