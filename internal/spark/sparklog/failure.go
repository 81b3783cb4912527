package sparklog

import "slices"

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

	// killed is what its text says was killed on YARN, and witness an agent's word on why.
	killed  string
	witness *Evidence

	origin origin
	// logged marks a traceback under a line of Python's logging, which scripts often outlive.
	logged bool
}

// supersedes reports whether f is news. Spark repeats a failure, with less and less
// detail, so a later one has to say as much or be another task's.
func (f failure) supersedes(old *failure) bool {
	switch {
	case old == nil:
		return true
	case f.echo:
		return false
	case f.Signature != NoSignature, old.Signature == NoSignature, old.echo:
		return true
	}
	return f.task != noTask && f.task != old.task
}

// severity puts a limit above a lack of memory, since a JVM exits with 52 for both.
func severity(f failure) int {
	switch {
	case f.Signature == Unfixable:
		return 6
	case f.starvesDriver() && f.Signature != JVM:
		return 5
	case f.Signature.IsMemory() && f.Signature != JVM:
		return 4
	}
	return slices.Index([]Signature{NoSignature, Eviction, Unexplained, JVM}, f.Signature)
}

func (f failure) starvesDriver() bool {
	return f.fate == open && (f.Signature == Driver || f.inDriver && (f.Signature.IsMemory() || f.Signature == Unfixable))
}

func (f failure) cause() Cause {
	switch {
	case f.Signature == Driver, f.Signature.IsMemory() && f.inDriver:
		return DriverMemory
	case f.Signature.IsMemory():
		return ExecutorMemory
	case f.Signature == Unexplained:
		return Ambiguous
	}
	return Other
}
