package tracefile_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/headroom-scheduler/headroom/internal/backtest/tracefile"
	"github.com/headroom-scheduler/headroom/internal/wire"
)

func appendAt(r *tracefile.Recording, second int) error {
	row := tracefile.Row{Container: "c", Job: "j", Request: wire.Size{Memory: 1024}, Sample: tracefile.Sample{Seconds: float64(second), Memory: 5}}
	return r.Append([]tracefile.Row{row}, time.Unix(int64(second), 0))
}

func recorded(t *testing.T, paths ...string) []tracefile.Sample {
	t.Helper()
	trace, err := tracefile.Load(nil, paths...)
	must(t, err)
	return trace[0].Samples
}

func TestARecordingIsWholeAfterEachAppendAndRestart(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new")
	var r *tracefile.Recording
	for second := range 9 {
		if second%3 == 0 {
			r = &tracefile.Recording{Dir: dir, Host: "dn-1", MaxBytes: 1 << 20}
		}
		must(t, appendAt(r, second))
		if got := recorded(t, dir); len(got) != second+1 {
			t.Fatalf("after %d it has %v", second, got)
		}
	}
}

func TestARecordingDropsOnlyItsOwnOldestFiles(t *testing.T) {
	dir := t.TempDir()
	must(t, appendAt(&tracefile.Recording{Dir: dir, Host: "dn-1-b", MaxBytes: 1 << 20}, 0))
	r := &tracefile.Recording{Dir: dir, Host: "dn-1", MaxBytes: 8000}
	for second := 1; second <= 1000; second++ {
		must(t, appendAt(r, second))
	}
	own, err := filepath.Glob(dir + "/dn-1-19*")
	must(t, err)
	var size int64
	for _, file := range own {
		info, err := os.Stat(file)
		must(t, err)
		size += info.Size()
	}
	kept := recorded(t, own...)
	if size > 8100 || size < 6000 || kept[0].Seconds != float64(1001-len(kept)) || recorded(t, dir)[0].Seconds != 0 {
		t.Errorf("%d bytes hold %v", size, kept)
	}
}

func TestARecordingGoesOnAfterItsDirectoryWasUnusable(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "traces")
	r := &tracefile.Recording{Dir: dir, Host: "dn-1", MaxBytes: 1 << 20}
	must(t, appendAt(r, 1))
	must(t, os.RemoveAll(dir))
	must(t, os.WriteFile(dir, nil, 0o644))
	if appendAt(r, 2) == nil {
		t.Error("it wrote beneath a file")
	}
	must(t, os.Remove(dir))
	must(t, appendAt(r, 3))
	if got := recorded(t, dir); len(got) != 1 || got[0].Seconds != 3 {
		t.Error(got)
	}
}
