package sparklog

import (
	"regexp"
	"slices"
)

// An origin says who printed a driver's last words.
type origin int

const (
	hearsay      origin = iota // a cluster manager, or a line of Spark's log
	mainThread                 // the JVM, which does so once in a run
	pythonItself               // a traceback, of an error that the script may yet have caught
)

var pythonComplaint = regexp.MustCompile(`^(?:WARNING|ERROR|CRITICAL):\S|^\[?\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d.{0,80}\b(?:WARNING|ERROR|CRITICAL)\b`)

// isPythonComplaint reports whether a line is one that Python's logging may put a traceback under.
// Lower levels do not count: a script that dies has often just logged what it was about to do.
func isPythonComplaint(line string) bool {
	entry := level(line)
	return (entry == "" || entry == "ERROR") && pythonComplaint.MatchString(line) && !isSparks(line, true)
}

// lostJVM lists what Python raises once its JVM is gone. A Py4JJavaError comes from one that still answers.
var lostJVM = []string{
	"py4j.protocol.Py4JError", "py4j.protocol.Py4JNetworkError",
	"ConnectionRefusedError", "ConnectionResetError", "ConnectionAbortedError", "BrokenPipeError", "EOFError",
}

// die takes a driver's last words. If they are news, they replace any earlier ones, however
// much those said: they were an earlier run's, or of an error that the script caught.
func (r *reader) die(f failure, ofTasks bool) {
	old := r.story.fatal
	if f.logged && f.starvesDriver() {
		survived := f
		survived.fate = past
		r.story.fail(survived)
	}
	follows := f.echo || hasAnyPrefix(f.Text, lostJVM...)
	if f.origin == hearsay || follows || r.aggregated {
		r.story.die(f)
		return
	}
	again := old != nil && old.origin != hearsay
	// A script that stops its context in a finally block prints its traceback after that.
	afterRun := f.origin == pythonItself && r.jvmExited || again && r.story.ended && !old.logged && old.Text != f.Text
	switch {
	case afterRun && !ofTasks && !f.logged && !r.live:
		r.nextRun(f.Line)
	case again && f.origin == mainThread:
		r.story.forget(old.Line)
	case again:
		f.logged = f.logged && old.logged
		r.story.fatal = nil
		if ofTasks {
			r.story.job = nil
		}
	}
	r.story.die(f)
}

// nextRun starts the story afresh in a file that cron appends each run to.
func (r *reader) nextRun(line int) {
	r.earlierRuns++
	r.story, r.jvmExited = newStory(), false
	r.story.isSpark = true
	r.story.note("%s holds %d runs; this is the last, from line %d", r.source, r.earlierRuns+1, line)
}

// forget drops a run that ended at a line. At level WARN nothing shows where the next one began.
func (s *story) forget(line int) {
	s.failures = slices.DeleteFunc(s.failures, func(f failure) bool { return f.Line <= line })
	if s.fatal = nil; s.job != nil && s.job.Line <= line {
		s.job = nil
	}
}
