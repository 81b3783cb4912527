package sparklog

import (
	"fmt"
	"slices"
)

// A task is an index in a stage. Either may be unknown.
type task struct{ stage, index int }

const (
	unknown = -1
	// anyStage is where an executor was when its output does not say.
	anyStage = -2
)

var noTask = task{unknown, unknown}

// A fate is what became of a failure.
type fate int

const (
	open    fate = iota
	retried      // its task has since succeeded
	past         // and so has a job
)

// A failure is one of a task, an executor, a job or the driver.
type failure struct {
	Evidence
	task     task
	inDriver bool
	// echo marks a failure that only follows from others, as when a stopping context cancels a job.
	echo bool
	fate fate
}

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
	failedAt   int // lastJob at the latest failure that a later job would outlive

	ended bool // the context stopped, which it also does after a failure
	// report is a cluster manager's or the context's own word on the outcome.
	report         Outcome
	reportEvidence Evidence

	plugin Plugin
	usage  usage
	notes  []string
}

func newStory() *story { return &story{lastJob: unknown, failedAt: unknown} }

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

func (s *story) startJob(id int) { s.lastJob = max(s.lastJob, id) }

func (s *story) finishJob(id int) {
	s.startJob(id)
	outlives := id > s.failedAt
	for i := range s.failures {
		if f := &s.failures[i]; f.fate == retried || outlives && (s.job != nil || f.inDriver || f.task == noTask) {
			f.fate = past
		}
	}
	if outlives {
		s.job, s.fatal = nil, nil
	}
}

func (s *story) failJob(f failure) {
	if s.failedAt = s.lastJob; s.job == nil || !f.echo {
		s.job = &f
	}
}

// die notes an exception that ended the driver. A driver's last words are often
// repeated with less and less detail, so a later one has to say as much.
func (s *story) die(f failure) {
	s.failedAt = s.lastJob
	if s.fatal == nil || f.Signature != NoSignature || s.fatal.Signature == NoSignature && !f.echo {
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
