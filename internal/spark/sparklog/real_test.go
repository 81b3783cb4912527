package sparklog

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

// testdata holds runs of a two-task job on real standalone clusters of Spark 3.5.9, 4.1.4 and
// 4.3.0, with executors of 512 MiB. Paths, the user and the environment were replaced, and
// the event logs written again by Spark's own CompressionCodec, as were those in codecs/.
const (
	realEvents = "testdata/3.5-heap/events/app-20261225185327-0000"
	realOutput = "testdata/3.5-heap/driver.log"
)

func diagnosePaths(t *testing.T, paths ...string) Diagnosis {
	t.Helper()
	var e Examiner
	for _, path := range paths {
		if err := e.ReadPath(path); err != nil {
			t.Fatal(err)
		}
	}
	return e.Diagnosis()
}

func load(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func glob(t testing.TB, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob(pattern)
	if err != nil || len(paths) == 0 {
		t.Fatalf("nothing matches %s: %v", pattern, err)
	}
	return paths
}

func gzipped(data []byte) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write(data) // a buffer takes all
	w.Close()
	return packed.String()
}

func TestRealRuns(t *testing.T) {
	const ofPython = "failed executor_memory python spark.executor.pyspark.memory"
	for _, c := range []struct{ run, events, output, all string }{
		{"3.5-heap", ofHeap, ofHeap, ofHeap},
		{"3.5-recovered", healthy, healthy, healthy},
		{"3.5-driver", healthy, ofDriverHeap, ofDriverHeap}, // the event log ends normally
		{"3.5-bug", ofABug, ofABug, ofABug},                 // its message is that of an OOM
		{"3.5-python", ofPython, ofPython, ofPython},
		{"3.5-exit-143", ofAKill, ofAKill, ofHeap}, // with YARN's JVM option, only the executor tells
		{"4.1-json", ofHeap, ofHeap, ofHeap},
		{"4.1-array", "failed other unfixable", "failed other unfixable", "failed other unfixable"},
		{"4.1-local", ofDriverHeap, ofDriverHeap, ofDriverHeap},
		{"4.1-python-driver", healthy, ofDriverHeap, ofDriverHeap},
		{"4.1-exit-137", ofAKill, ofAKill, ofAKill},
		{"4.3-fetch", ofHeap, ofHeap, ofHeap},
	} {
		dir := filepath.Join("testdata", c.run)
		output := diagnosePaths(t, glob(t, dir+"/driver.log*")...)
		events, err := FindEventLog(dir+"/events", output.App)
		if err != nil {
			t.Error(err)
			continue
		}
		got := []string{brief(diagnosePaths(t, events)), brief(output), brief(diagnosePaths(t, dir))}
		if diff := cmp.Diff([]string{c.events, c.output, c.all}, got); diff != "" {
			t.Errorf("%s, from events, output and all (-want +got):\n%s", c.run, diff)
		}
	}
}

// This run was on a real YARN, in cluster mode, which gave up after three executors had exited with 143.
func TestARealRunOnYARN(t *testing.T) {
	const dir = "testdata/3.5-yarn-cluster/"
	for want, paths := range map[string][]string{
		ofAKill: {dir + "launcher.log.gz"},
		ofHeap:  {dir + "launcher.log.gz", dir + "container-3"},
	} {
		if got := brief(diagnosePaths(t, paths...)); got != want {
			t.Errorf("%s: got %q, want %q", paths, got, want)
		}
	}
	if d := diagnosePaths(t, dir+"container-1"); brief(d) != ofHeap || d.App != "application_1798224417232_0002" {
		t.Errorf("from the driver's container: got %+v", d)
	}
}

func TestEveryCodecGivesBackWhatSparkWrote(t *testing.T) {
	want := load(t, realEvents)
	for _, path := range glob(t, "testdata/codecs/*") {
		packed := load(t, path)
		for form, c := range map[string]struct{ file, want string }{
			"as written":   {string(packed), string(want)},
			"gzipped":      {gzipped(packed), string(want)},
			"concatenated": {strings.Repeat(string(packed), 2), strings.Repeat(string(want), 2)},
		} {
			plain, err := decompress(iotest.HalfReader(strings.NewReader(c.file)))
			if err != nil {
				t.Fatal(err)
			}
			if got, err := io.ReadAll(plain); err != nil || string(got) != c.want {
				t.Errorf("%s, %s: got %d bytes of %d: %v", path, form, len(got), len(c.want), err)
			}
		}
	}
}

func TestABzippedLogIsRead(t *testing.T) {
	if got := brief(diagnosePaths(t, "testdata/driver.log.bz2")); got != ofHeap {
		t.Errorf("got %q", got)
	}
}

func TestALogCutAnywhereKeepsWhatCameBefore(t *testing.T) {
	for _, path := range append(glob(t, "testdata/codecs/*"), realEvents) {
		data := load(t, path)
		var cause Cause
		// The first bytes are each a cut of their own, since they decide the format.
		for cut := 0; cut < len(data); cut += 1 + min(cut/30, 1)*len(data)/150 {
			var e Examiner
			if err := e.Read(filepath.Base(path)+".inprogress", bytes.NewReader(data[:cut])); err != nil {
				t.Fatalf("%s cut at %d: %v", path, cut, err)
			}
			d := e.Diagnosis()
			if d.Cause != ExecutorMemory && (d.Cause != None || cause == ExecutorMemory) || d.Outcome == Succeeded {
				t.Fatalf("%s cut at %d: got %q after %s", path, cut, brief(d), cause)
			}
			if len(d.Notes) == 0 && d.Outcome == Unknown && !strings.Contains(d.Advice, "do not show how") {
				t.Fatalf("%s cut at %d: nothing says so in %+v", path, cut, d)
			}
			cause = d.Cause
		}
		if cause != ExecutorMemory {
			t.Errorf("%s: the last cut gave %s", path, cause)
		}
	}
}

func TestDamageIsNotedAndWhatCameBeforeIsKept(t *testing.T) {
	for _, path := range glob(t, "testdata/codecs/*") {
		data := string(load(t, path))
		for want, file := range map[string]string{"cut short": data + data[:10], "damaged": data + strings.Repeat("\xff", 64)} {
			if d := examine(t, file).Diagnosis(); brief(d) != ofHeap || len(d.Notes) != 1 || !strings.Contains(d.Notes[0], want) {
				t.Errorf("%s, %s: got %q with notes %q", path, want, brief(d), d.Notes)
			}
		}
	}
}

func TestLogsAsPeopleSaveThemReadLikeCleanOnes(t *testing.T) {
	wide := func(text string, order binary.AppendByteOrder) string {
		var data []byte
		for _, unit := range utf16.Encode([]rune("\ufeff" + text)) {
			data = order.AppendUint16(data, unit)
		}
		return string(data)
	}
	for _, path := range []string{realEvents, realOutput} {
		clean := string(load(t, path))
		around := func(prefix, suffix string) string {
			return prefix + strings.ReplaceAll(strings.TrimSuffix(clean, "\n"), "\n", suffix+"\n"+prefix) + suffix + "\n"
		}
		want := examine(t, clean).Diagnosis()
		for form, saved := range map[string]string{
			"CRLF":           around("", "\r"),
			"BOM":            "\ufeff" + clean,
			"UTF-16LE":       wide(around("", "\r"), binary.LittleEndian),
			"UTF-16BE":       wide(clean, binary.BigEndian),
			"gzip":           gzipped([]byte(clean)),
			"UTF-16 in gzip": gzipped([]byte(wide(clean, binary.LittleEndian))),
			"copytruncate":   strings.Repeat("\x00", 4096) + "\r" + clean,
			"no last LF":     strings.TrimSuffix(clean, "\n"),
			"colours":        around("\x1b[1;31m", "\x1b[m"),
			"a progress bar": around("\r[Stage 0:>      (0 + 1) / 2]\r[Stage 0:===>   (1 + 1) / 2]", ""),
			"kubectl":        around("2025-03-01T10:00:00.123456789Z ", ""),
			"Airflow":        around("[2025-03-01, 10:00:00 UTC] {spark_submit.py:644} INFO - ", ""),
		} {
			if diff := cmp.Diff(want, examine(t, saved).Diagnosis(), cmpopts.EquateApprox(1e-9, 0)); diff != "" {
				t.Errorf("%s with %s (-want +got):\n%s", path, form, diff)
			}
		}
	}
}
