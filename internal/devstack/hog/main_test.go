package main

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/prometheus/procfs"

	"github.com/headroom-scheduler/headroom/internal/devstack/hadoop"
	"github.com/headroom-scheduler/headroom/internal/devstack/process"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/tests/prereq"
)

func TestResidentMemoryFollowsTheControlFile(t *testing.T) {
	prereq.Linux(t)
	dir := t.TempDir()
	control := filepath.Join(dir, "control")
	path, err := hadoop.BuildHog(t.Context(), dir)
	check(t, err)
	hog, err := process.Start(process.Spec{Name: "hog", Path: path, Args: []string{"-memory", "40", "-control", control}})
	check(t, err)
	defer hog.Kill()
	proc, err := procfs.NewProc(hog.PID())
	check(t, err)

	awaitResident := func(want wire.MiB) {
		const runtimeOverhead = 16
		for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(10 * time.Millisecond) {
			status, err := proc.NewStatus()
			check(t, err)
			got := wire.MiBOf(int64(status.RssAnon))
			if want <= got && got < want+runtimeOverhead {
				return
			}
			if time.Now().After(deadline) {
				t.Fatalf("%v is resident, want %v", got, want)
			}
		}
	}
	awaitResident(40)
	for _, mib := range []int{120, 10} {
		check(t, os.WriteFile(control, []byte(strconv.Itoa(mib)+"\n"), 0o644))
		awaitResident(wire.MiB(mib))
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
