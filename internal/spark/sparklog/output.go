package sparklog

import (
	"regexp"
	"strings"
)

// A role is whose output is being read. It changes within the file that `yarn logs` writes.
type role int

const (
	unknownRole role = iota
	driverRole
	executorRole
)

// output is the state of a reader of plain text.
type output struct {
	current    errorText
	role       role
	stage      int // of the task that the executor started last
	running    int // the executor's tasks
	runs       int // the contexts that have started
	aggregated bool
	container  string
	previous   string // the last line that was not blank

	live        bool // it is one run's, as it happens
	earlierRuns int
	jvmExited   bool
}

// text reads one line of a driver's or an executor's output.
func (r *reader) text(line string) {
	line = head(line, maxTextLine)
	trimmed := strings.TrimSpace(line)
	if trimmed == "" {
		return
	}
	entry := level(line)
	r.summary.isSpark = r.summary.isSpark || isSparks(trimmed, entry != "")
	if r.continues(line, trimmed, entry) {
		r.extendError(line)
	} else {
		r.endError()
		if entry != "" {
			r.learnRole(line)
		}
		if !r.thrown(trimmed, entry) && !strings.HasPrefix(trimmed, "at ") {
			r.handleMessage(line)
		}
	}
	r.previous = line
}

// continues reports whether a line belongs to the failure being read.
func (r *reader) continues(line, trimmed, entry string) bool {
	c := &r.current
	if c.kind == noError {
		return false
	}
	if c.quoted -= len(line) + 1; c.quoted > 0 {
		if trimmed == "." || strings.HasPrefix(trimmed, "For more detailed output") { // what Spark and YARN put after the quote
			c.quoted = 0
		}
		return true
	}
	switch {
	case entry != "", hasAnyPrefix(trimmed, "Exception in thread ", "Container: container_", "End of LogType", "final status: "):
		return false
	case trimmed == traceback:
		return containsAny(r.previous, "another exception occurred:", "the following exception:", "see the stack trace below", "PythonException")
	case c.afterFrame:
		return line[0] == ' ' || line[0] == '\t' ||
			hasAnyPrefix(trimmed, "at ", "... ", "Caused by: ", "Suppressed: ", "Driver stacktrace:", "During handling of", "The above exception")
	}
	return true
}

// thrown starts to read an error that a JVM or Python printed by itself.
func (r *reader) thrown(line, entry string) bool {
	kind, t, from := threadError, noTask, secondHand
	notice := isNotice(line)
	bare := entry == "" && hasAnyPrefix(line, "java.lang.OutOfMemoryError", "Caused by: ", "io.netty.util.internal.OutOfDirectMemoryError", "org.apache.spark.")
	switch {
	case containsAny(line, "finished with failed status", "SparkUserAppException"):
		return false // A launcher prints these, and they give no cause.
	case line == traceback && hasAnyPrefix(r.previous, "Exception ", "--- Logging error"):
		// Python's other threads and its logging's own faults print tracebacks too, after a heading.
	case line == traceback, hasAnyPrefix(line, `Exception in thread "main"`, "Exception in thread \"Driver\""),
		strings.HasSuffix(line, `UncaughtExceptionHandler in thread "main"`):
		if r.role != executorRole {
			kind = driverError
		}
		if line == traceback {
			from = pythonItself
		} else if strings.HasPrefix(line, `Exception in thread "main"`) {
			from = mainThread
		}
	case notice, bare, hasAnyPrefix(line, "Exception in thread ", "Exception: java.lang.OutOfMemoryError"):
	default:
		return false
	}
	// An executor's stdout holds the JVM's notice and nothing to say whose it is.
	if r.role == executorRole || notice && r.role == unknownRole || strings.Contains(line, "Executor task launch worker") {
		t = task{r.stage, unknown}
	}
	r.startError(kind, t, line)
	r.current.origin, r.current.logged = from, from == pythonItself && isPythonWarning(r.previous)
	logged := level(r.previous)
	r.current.unproven = bare && logged != "ERROR" && logged != "WARN" && !strings.Contains(line, "Job aborted")
	return true
}

func (r *reader) learnRole(line string) {
	switch start := head(line, 160); {
	case containsAny(start, "DAGScheduler", "TaskSetManager", "SparkContext:", "ApplicationMaster:"):
		r.role = driverRole
	case !r.summary.Local && containsAny(start, "ExecutorBackend:", " Executor: ", ".Executor: ", "Executor task launch worker"),
		r.role == unknownRole && strings.Contains(start, "SparkUncaughtExceptionHandler"): // drivers install none
		r.role = executorRole
	}
}

var sparkLoggers = regexp.MustCompile(`\b(org\.apache\.spark\.|(Spark(Context|Env|Submit|UncaughtExceptionHandler)|DAGScheduler|TaskSetManager|TaskSchedulerImpl|` +
	`Yarn(Cluster)?Scheduler|\w+SchedulerBackend|HeartbeatReceiver|YarnAllocator|\w*CoarseGrainedExecutorBackend|BlockManager(Info|Master)|LoggingPodStatusWatcherImpl)\b)`)

// isSparks reports whether only a Spark application would have written a line.
// Source code and prose merely mention Spark.
func isSparks(line string, isEntry bool) bool {
	if isEntry {
		start := head(line, 200)
		return containsAny(start, "Spark", "spark", "Scheduler", "Manager", "Executor", "Yarn", "Heartbeat", "PodStatus") && sparkLoggers.MatchString(start) ||
			containsAny(start, "Application report for application_", "Set SPARK_LOCAL_IP", " in stage ") && containsAny(start, "Client", "Utils", "(TID ")
	}
	return hasAnyPrefix(line,
		"at org.apache.spark.", `Exception in thread "main" org.apache.spark.`, "org.apache.spark.SparkException: ", "py4j.protocol.Py4JJavaError: ",
		"ExecutorLostFailure (executor ", "Job aborted due to stage failure: ", "Application application_",
		"Spark Executor Command: ", "Using Spark's default log4j", "Setting default log level to ",
	) || isNotice(line) || strings.HasPrefix(line, `File "`) && strings.Contains(line, "/pyspark/")
}

// isNotice reports whether a line is what a JVM prints before an option of its own ends it.
// That is often all that an executor's stdout holds.
func isNotice(line string) bool {
	return hasAnyPrefix(line, "# java.lang.OutOfMemoryError", "Terminating due to java.lang.OutOfMemoryError")
}
