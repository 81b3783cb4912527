package main

import (
	"errors"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/procfs"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/temporal-dev/stack/hadoop"
	"github.com/headroom-scheduler/headroom/temporal-dev/stack/process"
	"github.com/headroom-scheduler/headroom/tests/prereq"
)

type running struct {
	*process.Process
	proc procfs.Proc
}

func start(t *testing.T, env []string, args ...string) running {
	t.Helper()
	prereq.Linux(t)
	path, err := hadoop.BuildHog(t.Context(), t.TempDir())
	check(t, err)
	hog, err := process.Start(process.Spec{Name: "hog", Path: path, Args: args, Env: env})
	check(t, err)
	t.Cleanup(hog.Kill)
	proc, err := procfs.NewProc(hog.PID())
	check(t, err)
	return running{hog, proc}
}

func (h running) awaitResident(t *testing.T, want wire.MiB) {
	t.Helper()
	const runtimeOverhead = 16
	eventually(t, want.String()+" is resident", func() bool {
		status, err := h.proc.NewStatus()
		check(t, err)
		got := wire.MiBOf(int64(status.RssAnon))
		return want <= got && got < want+runtimeOverhead
	})
}

func TestResidentMemoryFollowsTheControlFile(t *testing.T) {
	control := filepath.Join(t.TempDir(), "control")
	hog := start(t, []string{"CONTAINER_ID=c_1"}, "-memory", "40", "-control", control)
	hog.awaitResident(t, 40)
	for _, step := range []struct {
		file string
		mib  int
	}{{control, 120}, {control, 10}, {control + ".c_1", 60}} {
		check(t, os.WriteFile(step.file, []byte(strconv.Itoa(step.mib)+"\n"), 0o644))
		hog.awaitResident(t, wire.MiB(step.mib))
	}
}

func TestLinger(t *testing.T) {
	hog := start(t, nil, "-memory", "100", "-linger", "3s")
	hog.awaitResident(t, 100)
	check(t, hog.Signal(syscall.SIGTERM))
	hog.awaitResident(t, 40)
	if exit, ok := errors.AsType[*exec.ExitError](hog.Wait()); !ok || exit.ExitCode() != 143 {
		t.Errorf("it ended with %v", hog.Wait())
	}
}

func TestSpin(t *testing.T) {
	file := filepath.Join(t.TempDir(), "spin")
	hog := start(t, nil, "-spin", file)
	burns := func() bool {
		before, err := hog.proc.Stat()
		check(t, err)
		time.Sleep(500 * time.Millisecond)
		after, err := hog.proc.Stat()
		check(t, err)
		return after.CPUTime()-before.CPUTime() > 0.05
	}
	check(t, os.WriteFile(file, nil, 0o644))
	eventually(t, "it burns CPU", burns)
	check(t, os.Remove(file))
	eventually(t, "it rests", func() bool { return !burns() })
}

func TestWritesFiles(t *testing.T) {
	dir := t.TempDir()
	check(t, start(t, []string{"LOCAL_DIRS=" + dir + ",/absent"}, "-write", "2", "-files", "5", "-lifetime", "0s").Wait())
	files, _ := filepath.Glob(dir + "/*/*")
	if len(files) != 6 {
		t.Fatalf("it made %v", files)
	}
	if info, err := os.Stat(files[5]); err != nil || info.Size() != 2<<20 {
		t.Errorf("it wrote %v (%v)", info, err)
	}
}

func TestSpan(t *testing.T) {
	s := span[int]{parse: strconv.Atoi}
	for _, bad := range []string{"", "-5", "5-", "9-3", "1g"} {
		if s.Set(bad) == nil {
			t.Errorf("%q was accepted", bad)
		}
	}
	check(t, s.Set("3-5"))
	drawn := map[int]bool{}
	for container := range 100 {
		id := "container_e1_1700_0001_01_0000" + strconv.Itoa(container)
		drawn[s.draw(rand.New(rand.NewPCG(7, containerNumber(id))))] = true
	}
	if len(drawn) != 3 || !drawn[3] || !drawn[4] || !drawn[5] {
		t.Errorf("100 containers drew %v from 3-5", drawn)
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
