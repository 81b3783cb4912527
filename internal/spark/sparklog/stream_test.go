package sparklog

import (
	"bytes"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
)

func TestLiveOutputReadsLikeAFileHoweverItIsSplitOrWatched(t *testing.T) {
	data := load(t, realOutput)
	var e Examiner
	w := e.Output("log0")
	for i, chunk := range slices.Collect(slices.Chunk(data, 7)) {
		if write(t, w, string(chunk)); i%50 == 0 {
			e.Diagnosis()
		}
	}
	writeAndClose(t, w, "")
	if diff := cmp.Diff(examine(t, string(data)).Diagnosis(), e.Diagnosis()); diff != "" {
		t.Errorf("(-file +live):\n%s", diff)
	}
}

func liveHeap() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestMemoryDoesNotGrowWithTheLog(t *testing.T) {
	megabyte := strings.Repeat("x", 1<<20)
	for name, c := range map[string]struct {
		times, limit int
		piece        func(i int) string
	}{
		"one endless line":            {100, 4 * maxLine, func(int) string { return megabyte }},
		"one endless trace":           {100_000, 1 << 20, func(int) string { return "\tat Job.run(Job.java:7)\n" }},
		"tasks that all fail":         {20_000, 1 << 20, func(i int) string { return lost(i, i, ordinary) }},
		"executors that come and go":  {50_000, 1 << 20, func(i int) string { return added(i, i, 0) + removed(i, 1, "") }},
		"executors that never go":     {4 * maxTracked, 12 << 20, func(i int) string { return added(i, 0, 0) }},
		"ids that are parts of lines": {50, 4 << 20, func(i int) string { return strings.Replace(added(i, 0, 0), "}}", `},"x":"`+megabyte+`"}`, 1) }},
	} {
		var e Examiner
		before := liveHeap()
		w := e.Output(name)
		write(t, w, lost(0, 0, ordinary))
		for i := range c.times {
			write(t, w, c.piece(i))
		}
		if grown := liveHeap() - before; grown > c.limit {
			t.Errorf("%s: holds %d bytes", name, grown)
		}
		writeAndClose(t, w, "\n"+diesOfJob(abortText(0, 7, heap)))
		if got := brief(e.Diagnosis()); got != ofHeap {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestBlocksShareTheirBuffers(t *testing.T) {
	for _, codec := range []string{"lz4", "lzf", "snappy"} {
		log := bytes.Repeat(load(t, glob(t, "testdata/codecs/*."+codec)[0]), 200)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		plain, err := decompress(bytes.NewReader(log))
		if err != nil {
			t.Fatal(err)
		}
		size, err := io.Copy(io.Discard, plain)
		runtime.ReadMemStats(&after)
		if allocated := int64(after.TotalAlloc - before.TotalAlloc); err != nil || allocated > size/4 {
			t.Errorf("%s: allocated %d bytes to read %d: %v", codec, allocated, size, err)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, path := range glob(f, "testdata/codecs/*") {
		f.Add(load(f, path)[:1500])
	}
	for _, c := range corpus(f) {
		f.Add([]byte(started + aborts(0, 7, c.Text)))
	}
	for _, seed := range []string{
		appStart + settings(`"spark.executor.memory":"1g"`) + added(1, 0, 0) + jobStart(0) + taskEnd(0, 7, heap) + pluginStep("Standstill", "2x", "cap") + removed(1, 1, exit(52)) + jobEnd(0, fetchAbort) + appEnd,
		container(2, "stdout") + ran(3) + jvmNotice + container(1, "stderr") + job(0) + finished(0, 7) + jobDone(0) + python("MemoryError") + stopped,
		entry("WARN P: Headroom: stage 3 partition 7 stays at 2x after heap (cap): \x1b]0;title\a\u009b"),
		`{"level":"ERROR","logger":"Executor","msg":"Exception in task 1.0 in stage 0.0 (TID 1)","exception":{"class":"E","msg":"m","stacktrace":[{"class":"C"}]}}`,
		gzipped([]byte(started)),
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var e Examiner
		if e.Read("log", bytes.NewReader(data)) != nil {
			return
		}
		d := e.Diagnosis()
		if d.Advice == "" || d.Cause != None && len(d.Evidence) == 0 || d.Cause == ExecutorMemory && !d.Evidence[0].Signature.IsMemory() {
			t.Errorf("a diagnosis with no evidence: %+v", d)
		}
		if !(d.ExecutorMBSeconds >= 0 && d.DriverMBSeconds >= 0) {
			t.Errorf("a cost below zero: %+v", d)
		}
		if text := fmt.Sprint(d); !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl) {
			t.Errorf("unfit for a terminal: %q", text)
		}
	})
}

func FuzzClassify(f *testing.F) {
	for _, c := range corpus(f) {
		f.Add(c.Text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		Classify(text)
		line := strings.ReplaceAll(strings.ReplaceAll(text, "\n", " "), "Velox", "")
		if got := Classify("java.lang.IllegalStateException: " + line); got.IsMemory() {
			t.Errorf("a user's message gave %s", got)
		}
	})
}

func BenchmarkRead(b *testing.B) {
	chatter := ran(3) + finished(3, 7) + entry("INFO BlockManagerInfo: Added broadcast_0_piece0 in memory on node-7:7337 (size: 2.1 KiB, free: 127.2 MiB)")
	for name, sample := range map[string][]byte{
		"events": load(b, realEvents), "events in zstd": load(b, glob(b, "testdata/codecs/*.zstd")[0]),
		"output of failures": load(b, realOutput), "output of a healthy run": []byte(strings.Repeat(chatter, 100)),
	} {
		log := bytes.Repeat(sample, 200)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				r := newReader(name)
				if err := r.readFile(name, bytes.NewReader(log)); err != nil {
					b.Fatal(err)
				}
				b.SetBytes(r.size)
			}
		})
	}
}
