package sparklog

import (
	"fmt"
	"slices"

	"github.com/headroom-scheduler/headroom/internal/wire/sparkwire"
)

// A story is what one log tells of an application. Its size is bounded.
type story struct {
	app, name string
	attempt   int
	isSpark   bool
	events    bool // it comes from an event log
	output    bool // it was merged with what a process printed
	local     bool // tasks run inside the driver

	failures []failure
	// job is the last job's failure, and fatal the driver's own. Each is forgotten
	// when a job that started after it succeeds: the application had caught it.
	job, fatal *failure
	lastJob    int // the highest job id so far
	jobs       int // running
	failedAt   int // lastJob at the latest failure that a later job would outlive

	ended bool // the context stopped, which it also does after a failure
	// report is a cluster manager's or the context's own word on the outcome.
	report         Outcome
	reportEvidence Evidence

	user     string
	settings map[string]string
	retries  sparkwire.Retries
	staking  bool           // the work at stake is yet to be priced
	larger   map[int64]bool // the profiles that the plugin added

	plugin Plugin
	usage  usage
	notes  []string
}

func newStory() *story { return &story{lastJob: unknown, failedAt: unknown, larger: map[int64]bool{}} }

// Failures are kept for each signature apart, so that a flood of one cannot wash out another.
const keptPerSignature = 32

func (s *story) fail(f failure) {
	if f.inDriver {
		s.failedAt = s.lastJob
	}
	oldest, alike := 0, 0
	for i, other := range slices.Backward(s.failures) {
		if other.Signature == f.Signature && other.inDriver == f.inDriver {
			oldest, alike = i, alike+1
		}
	}
	if alike == keptPerSignature {
		s.failures = slices.Delete(s.failures, oldest, oldest+1)
	}
	s.failures = append(s.failures, f)
}

func (s *story) troubled() bool {
	return slices.ContainsFunc(s.failures, func(f failure) bool { return f.fate == open })
}

// succeed notes that a task, or with an unknown index a whole stage, has succeeded.
func (s *story) succeed(t task) {
	whole := t.index == unknown
	wasRetry := s.settle(func(f *failure) bool { return f.task == t || whole && f.task.stage == t.stage })
	if wasRetry || whole { // the application has got over the executors that it lost
		s.settle(func(f *failure) bool { return f.task == noTask })
	}
}

func (s *story) settle(match func(*failure) bool) (found bool) {
	for i := range s.failures {
		if f := &s.failures[i]; f.fate == open && !f.inDriver && match(f) {
			f.fate, found = retried, true
		}
	}
	return found
}

func (s *story) startJob(id int) { s.lastJob, s.jobs = max(s.lastJob, id), s.jobs+1 }

func (s *story) endJob(id int) { s.lastJob, s.jobs = max(s.lastJob, id), max(0, s.jobs-1) }

// finishJob ends a job that succeeded. While others run, an open failure may be theirs.
func (s *story) finishJob(id int) {
	s.endJob(id)
	outlives := id > s.failedAt
	for i := range s.failures {
		if f := &s.failures[i]; f.fate == retried || outlives && (s.jobs == 0 || s.job != nil || f.inDriver) {
			f.fate = past
		}
	}
	if outlives {
		s.job, s.fatal = nil, nil
	}
}

// stop ends the context. A JVM that is going down may log no end for the job that it was running.
func (s *story) stop() {
	s.ended = true
	if s.jobs == 0 && (s.lastJob != unknown || !s.events) {
		return
	}
	for _, f := range slices.Backward(s.failures) {
		if f.fate == open && f.task.stage >= 0 {
			f.echo, f.task = true, noTask
			s.failJob(f)
			return
		}
	}
}

func (s *story) failJob(f failure) {
	if s.failedAt = s.lastJob; f.supersedes(s.job) {
		s.job = &f
	}
}

// die notes an exception that ended the driver.
func (s *story) die(f failure) {
	if s.failedAt = s.lastJob; f.supersedes(s.fatal) {
		f.logged = f.logged && (s.fatal == nil || s.fatal.logged)
		s.fatal = &f
	}
}

// conclude takes a word on the outcome. YARN makes no attempt after one that succeeded.
func (s *story) conclude(outcome Outcome, e Evidence) {
	if s.report != Succeeded {
		s.report, s.reportEvidence = outcome, e
	}
}

const maxNotes = 10

func (s *story) note(format string, args ...any) {
	if note := printable(fmt.Sprintf(format, args...)); len(s.notes) < maxNotes && !slices.Contains(s.notes, note) {
		s.notes = append(s.notes, note)
	}
}
