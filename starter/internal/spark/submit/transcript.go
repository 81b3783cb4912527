package submit

import (
	"bytes"
	"io"
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/headroom-scheduler/headroom/internal/spark/sparklog"
	"github.com/headroom-scheduler/headroom/internal/wire/sparkwire"
)

var (
	// Spark repeats this every 15 s until it has launched a task.
	noExecutors = []byte("Initial job has not accepted any resources")
	// The standalone launcher prints this last, if it waits for its driver.
	driverEnded    = regexp.MustCompile(`State of driver \S+ is (FINISHED|FAILED|ERROR|KILLED), exiting`)
	driverOutcomes = map[string]sparkwire.Outcome{"FINISHED": sparkwire.AppSucceeded, "FAILED": sparkwire.AppFailed, "ERROR": sparkwire.AppFailed, "KILLED": sparkwire.AppKilled}
	// A JVM prints this before it runs the option's command, which is commonly `kill -9 %p`.
	killsItself = regexp.MustCompile(`# java\.lang\.OutOfMemoryError.*\n# -XX:OnOutOfMemoryError=`)
	// A local master's tasks run on "executor driver".
	taskOnExecutor = regexp.MustCompile(`\(TID \d+\) \(\S+ executor \d+\)`)
	// Under every scheduler the driver logs this share of each executor's heap, at level INFO.
	executorJoined = regexp.MustCompile(`Registering block manager \S+ with ([\d.,]+ \w+) RAM, BlockManagerId\(\d`)
)

// overlap is how much of a stream is kept, so that a phrase is found across two writes.
const overlap = 512

// maxSizes is more sizes of executor than a job has.
const maxSizes = 32

// transcript is what is learned from the output of one attempt, in constant memory.
type transcript struct {
	sparklog.Examiner
	// giveUp, if set, is called once the job has waited for executors for longer than maxWait.
	giveUp  func()
	maxWait time.Duration

	// mu makes stdout and stderr take turns, in the examiner too. Once both are closed, nothing needs it.
	mu           sync.Mutex
	waitingSince time.Time
	// gaveUp means that a rerun was stopped because its executors never came.
	gaveUp  bool
	readErr error

	driverOutcome              sparkwire.Outcome // as a standalone launcher printed it, if it did
	killedItself, hadExecutors bool
	executorSizes              []string
}

func (t *transcript) listen(name string) io.WriteCloser {
	return &stream{examiner: t.Output(name), transcript: t}
}

func (t *transcript) scan(text []byte, fresh int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if match := driverEnded.FindSubmatch(text); match != nil {
		t.driverOutcome = driverOutcomes[string(match[1])]
	}
	t.killedItself = t.killedItself || killsItself.Match(text)
	t.hadExecutors = t.hadExecutors || taskOnExecutor.Match(text)
	for _, match := range executorJoined.FindAllSubmatch(text, -1) {
		if size := string(match[1]); len(t.executorSizes) < maxSizes && !slices.Contains(t.executorSizes, size) {
			t.executorSizes = append(t.executorSizes, size)
		}
	}
	switch unseen := text[max(0, len(text)-fresh-len(noExecutors)+1):]; {
	case t.giveUp == nil || t.gaveUp || !bytes.Contains(unseen, noExecutors):
	case t.waitingSince.IsZero():
		t.waitingSince = time.Now()
	case time.Since(t.waitingSince) >= t.maxWait:
		t.gaveUp = true
		t.giveUp()
	}
}

// stream is the job's stdout or stderr, on its way into a transcript. Its methods never fail.
type stream struct {
	examiner   io.WriteCloser
	transcript *transcript
	recent     []byte
}

func (s *stream) Write(p []byte) (int, error) {
	s.recent = append(s.recent, p...)
	s.transcript.scan(s.recent, len(p))
	s.recent = append(s.recent[:0], s.recent[max(0, len(s.recent)-overlap):]...)
	s.transcript.examine(func() error {
		_, err := s.examiner.Write(p)
		return err
	})
	return len(p), nil
}

func (s *stream) Close() error {
	s.transcript.examine(func() error { return s.examiner.Close() })
	return nil
}

// examine runs a step of the examiner, unless an earlier step has failed.
func (t *transcript) examine(step func() error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.readErr == nil {
		t.readErr = catchPanic(step)
	}
}
