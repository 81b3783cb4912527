package sparklog

import (
	"regexp"
	"slices"
	"strings"
)

// A cue is a message of Spark's that moves the story on. Logger names are no guide:
// layouts shorten them, and the plugin's task sets log under a name of their own.
type cue struct {
	phrase string
	// follow gets the line, and its part from the phrase on.
	follow func(r *reader, line, message string)
}

// The first cue in this list that a line holds is the one followed.
var cues = []cue{
	{"Finished task ", (*reader).taskFinished},
	{"Running task ", (*reader).taskStarted},
	{"Headroom: ", (*reader).pluginLine},
	{"User class threw exception", opens(lastWords)},
	{"AM Container for ", opens(lastWords)},
	{"Max number of executor failures", opens(lastWords)},
	{"Container final statuses", (*reader).podEnded},
	{"Final app status: ", (*reader).reported},
	{"final status: ", (*reader).reported},
	{"finished with failed status", (*reader).reported},
	{"Job aborted due to stage failure", opens(jobFailure)},
	{"because " + shutDown, opens(jobFailure)},
	{"Master removed our application", opens(jobFailure)},
	{"is bigger than spark.driver.maxResultSize", opens(jobFailure)},
	{"Lost task ", (*reader).taskLost},
	{"Exception in task ", (*reader).taskThrew},
	{" times; aborting job", (*reader).aborted},
	{"Lost executor ", opens(executorLoss)},
	{"ExecutorLostFailure (", opens(executorLoss)},
	{"Requesting driver to remove executor ", opens(executorLoss)},
	{"Container killed by YARN ", opens(executorLoss)},
	{"Container from a bad node", opens(executorLoss)},
	{"RECEIVED SIGNAL TERM", (*reader).terminated},
	{"Driver commanded a shutdown", func(r *reader, _, _ string) { r.running = 0 }},
	{"killed task ", func(r *reader, _, _ string) { r.running-- }},
	{"Got job ", func(r *reader, _, message string) { r.story.startJob(number(message[len("Got job "):])) }},
	{" finished", (*reader).finished},
	{" failed: ", (*reader).jobFailed},
	{"Running Spark version ", (*reader).contextStarted},
	{"Submitted application", (*reader).submitted},
	{"Starting executor ID driver", func(r *reader, _, _ string) { r.story.local, r.role = true, driverRole }},
	{"SparkContext is stopping with exitCode ", (*reader).stopping},
	{"Successfully stopped SparkContext", func(r *reader, _, _ string) { r.story.stop() }},
	{"Shutdown hook called", func(r *reader, _, _ string) { r.jvmExited = r.role != executorRole }},
	{"Container: container_", (*reader).nextContainer},
	{"Spark Executor Command: ", (*reader).executorLaunched},
	{"with app ID ", (*reader).identified},
	{"Logging events to ", (*reader).identified},
	{"Application report for ", (*reader).launched},
	{"Application status for ", (*reader).launched},
	{"Starting Yarn extension services with app ", (*reader).identified},
	{"Application Id: ", (*reader).identified},
	{"ApplicationAttemptId: ", (*reader).identified},
}

func (r *reader) follow(line string) {
	for _, c := range cues {
		if at := strings.Index(line, c.phrase); at >= 0 {
			c.follow(r, line, line[at:])
			return
		}
	}
}

func opens(kind recordKind) func(*reader, string, string) {
	return func(r *reader, line, message string) {
		if !strings.HasPrefix(message, "Job aborted") {
			message = line
		}
		r.startRecord(kind, noTask)
		r.extendRecord(message)
	}
}

func (r *reader) taskStarted(_, message string) {
	if t, named := taskAfter("Running", message); named {
		r.stage = t.stage
		r.running++
	}
}

func (r *reader) taskFinished(_, message string) {
	r.running--
	if r.story.troubled() {
		if t, named := taskAfter("Finished", message); named {
			r.story.succeed(t)
		}
	}
}

var duplicate = regexp.MustCompile(`: (\S+) \((.*)\) \[duplicate \d+\]$`)

func (r *reader) taskLost(_, message string) {
	t, named := taskAfter("Lost", message)
	if !named || strings.Contains(message, "): TaskKilled (") {
		return
	}
	r.story.isSpark = true
	r.story.local = r.story.local || containsAny(head(message, 200), "executor driver)", "executor driver:")
	if strings.HasSuffix(message, "]") { // Spark abridges an exception that it has just logged
		message = duplicate.ReplaceAllString(message, ": $1: $2")
	} else if strings.Contains(message, "PythonException (") {
		message = strings.Replace(message, "PythonException (", "PythonException: ", 1)
	}
	r.startRecord(taskFailure, t)
	r.extendRecord(message)
}

func (r *reader) taskThrew(_, message string) {
	if t, named := taskAfter("Exception in", message); named {
		r.stage = t.stage
		r.running--
		r.startRecord(taskFailure, t)
		r.record.preamble = true
		r.extendRecord(message)
	}
}

var abortedTask = regexp.MustCompile(`Task (\d+) in stage (\d+)\.\d+ failed`)

// aborted reads all that a driver logs of a job's failure at level WARN.
func (r *reader) aborted(line, _ string) {
	m := abortedTask.FindStringSubmatch(line)
	if m == nil {
		return
	}
	t := task{number(m[2]), number(m[1])}
	last := failure{Evidence: r.evidence(NoSignature, line), task: t}
	for _, f := range slices.Backward(r.story.failures) {
		if f.task == t {
			last = f
			break
		}
	}
	r.story.failJob(last)
}

func (r *reader) terminated(line, _ string) {
	if r.role == executorRole && r.running > 0 {
		r.story.fail(failure{Evidence: r.evidence(Unexplained, line), task: task{r.stage, unknown}})
	}
}

var finishedWork = regexp.MustCompile(`Job (\d+) finished: |(?:Result|ShuffleMap)Stage (\d+) \(.*\) finished in `)

func (r *reader) finished(line, _ string) {
	if m := finishedWork.FindStringSubmatch(line); m != nil && m[1] != "" {
		r.story.finishJob(number(m[1]))
	} else if m != nil {
		r.story.succeed(task{number(m[2]), unknown})
	}
}

var failedJob = regexp.MustCompile(`\bJob (\d+) failed: `)

// jobFailed only counts: the reason has a line of its own, and a cancelled job logs the same.
func (r *reader) jobFailed(line, _ string) {
	if m := failedJob.FindStringSubmatch(line); m != nil {
		r.story.endJob(number(m[1]))
	}
}
