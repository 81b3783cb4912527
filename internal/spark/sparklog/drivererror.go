package sparklog

import (
	"regexp"
	"slices"
)

// An origin says who printed the error that ended a driver.
type origin int

const (
	secondHand   origin = iota // a cluster manager, or a line of Spark's log
	mainThread                 // the JVM, which does so once in a run
	pythonItself               // a traceback, of an error that the script may yet have caught
)

var pythonWarning = regexp.MustCompile(`^(?:WARNING|ERROR|CRITICAL):\S|^\[?\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d.{0,80}\b(?:WARNING|ERROR|CRITICAL)\b`)

// isPythonWarning reports whether a line is one that Python's logging may put a traceback under.
// Lower levels do not count: a script that dies has often just logged what it was about to do.
func isPythonWarning(line string) bool {
	entry := level(line)
	return (entry == "" || entry == "ERROR") && pythonWarning.MatchString(line) && !isSparks(line, true)
}

// lostJVM lists what Python raises once its JVM is gone. A Py4JJavaError comes from one that still answers.
var lostJVM = []string{
	"py4j.protocol.Py4JError", "py4j.protocol.Py4JNetworkError",
	"ConnectionRefusedError", "ConnectionResetError", "ConnectionAbortedError", "BrokenPipeError", "EOFError",
}

// driverFailed takes an error that may have ended the driver. An error that does not just follow from the
// earlier one replaces it: the earlier error was an earlier run's, or the script caught it.
func (r *reader) driverFailed(f failure, ofTasks bool) {
	old := r.summary.fatal
	if f.logged && f.isDriverOOM() {
		survived := f
		survived.recovery = jobSucceeded
		r.summary.fail(survived)
	}
	follows := f.followOn || hasAnyPrefix(f.Text, lostJVM...)
	if f.origin == secondHand || follows || r.aggregated {
		r.summary.failDriver(f)
		return
	}
	again := old != nil && old.origin != secondHand
	// A script that stops its context in a finally block prints its traceback after that.
	afterRun := f.origin == pythonItself && r.jvmExited || again && r.summary.ended && !old.logged && old.Text != f.Text
	switch {
	case afterRun && !ofTasks && !f.logged && !r.live:
		r.nextRun(f.Line)
	case again && f.origin == mainThread:
		r.summary.dropEarlierRun(old.Line)
	case again:
		f.logged = f.logged && old.logged
		r.summary.fatal = nil
		if ofTasks {
			r.summary.job = nil
		}
	}
	r.summary.failDriver(f)
}

// nextRun starts a new summary in a file that cron appends each run to.
func (r *reader) nextRun(line int) {
	r.earlierRuns++
	*r.summary, r.jvmExited = *newSummary(), false
	r.summary.isSpark = true
	r.summary.note("%s holds %d runs; this is the last, from line %d", r.source, r.earlierRuns+1, line)
}

// dropEarlierRun drops a run that ended at a line. At level WARN nothing shows where the next one began.
func (s *summary) dropEarlierRun(line int) {
	s.failures = slices.DeleteFunc(s.failures, func(f failure) bool { return f.Line <= line })
	if s.fatal = nil; s.job != nil && s.job.Line <= line {
		s.job = nil
	}
}
