package sparklog

import (
	"fmt"
	"strings"
	"testing"
)

func TestOutputIsJudgedByWhatEndedTheApplication(t *testing.T) {
	yarn := func(message string) string {
		return entry("INFO Client: Application report for application_1700000000000_0007 (state: FAILED)") +
			entry("INFO Client: \n\t diagnostics: %s\n\t queue: default\n\t final status: FAILED", message) +
			dies("org.apache.spark.SparkException: Application application_1700000000000_0007 finished with failed status"+frames)
	}
	pod := func(code int, reason string) string {
		return entry("INFO LoggingPodStatusWatcherImpl: Container final statuses:\n\n\t container name: spark-kubernetes-driver\n\t exit code: %d\n\t termination reason: %s", code, reason)
	}
	sidecar := func(reason string) string { return "\t container name: logs\n\t termination reason: " + reason + "\n" }
	renamed := strings.NewReplacer("spark-kubernetes-driver", "main").Replace
	for _, c := range []struct{ name, log, want string }{
		{"a healthy run", job(0) + jobDone(0) + stopped, healthy},
		{"an OOM that a retry overcame", lost(0, 7, heap) + finished(0, 7) + jobDone(0) + stopped, healthy},
		{"a failed job that the application caught", job(0) + aborts(0, 7, heap) + job(1) + jobDone(1) + stopped, healthy},
		{"a job that was already running does not excuse a failed one", job(0) + job(1) + aborts(0, 7, heap) + jobDone(1) + stopped, ofHeap},
		{"a bug after a survived OOM", lost(0, 7, heap) + finished(0, 7) + aborts(1, 0, ordinary) + stopped, ofABug},
		{"a bug in the stage that also ran out", lost(0, 7, heap) + aborts(0, 3, ordinary) + stopped, ofABug},
		{"a bug in the driver after a survived OOM", lost(0, 7, heap) + jobDone(0) + dies(ordinary), ofABug},
		{"a bug in the job after a caught failure", aborts(0, 7, heap) + diesOfJob(abortText(1, 0, ordinary)), ofABug},
		{"a failed job that the driver rethrows without its cause", aborts(0, 7, heap) + dies(ordinary), ofHeap},
		{"an abort at level WARN", lost(0, 7, heap) + entry("ERROR TaskSetManager: Task 7 in stage 0.0 failed 4 times; aborting job") + stopped, ofHeap},
		{"exit 52 alone", aborts(0, 7, exit(52)) + stopped, "failed executor_memory jvm spark.executor.memory"},
		{"exit 52 for want of threads", lost(0, 7, noThreads) + aborts(0, 7, exit(52)) + stopped, "failed other unfixable"},
		{"kills, however many", lost(0, 7, exit(137)) + lost(0, 7, exit(143)) + aborts(0, 7, exit(137)) + stopped, ofAKill},
		{"a kill after an OOM of the same task", lost(0, 7, heap) + aborts(0, 7, exit(137)) + stopped, ofHeap},
		{"a kill after an OOM in another stage", lost(0, 7, heap) + aborts(1, 7, exit(137)) + stopped, ofAKill},
		{"a kill after an OOM that was overcome", lost(0, 3, heap) + finished(0, 3) + aborts(0, 7, exit(137)) + stopped, ofAKill},
		{"a kill after a flood of bugs and one OOM", lost(0, 7, heap) + strings.Repeat(lost(0, 3, ordinary), 100) + aborts(0, 7, exit(137)) + stopped, ofHeap},
		{"a kill that the plugin saw through", entry("WARN Ladder: Headroom: stage 0 partition 7 stays at 4x after heap (top of the ladder): %s", heapError) + aborts(0, 7, exit(143)) + stopped, ofHeap},
		{"a kill that the plugin could not explain", entry("WARN Ladder: Headroom: stage 0 partition 7 climbs to double_cpus after ambiguous: Exit status: 143") + aborts(0, 7, exit(143)) + stopped, ofAKill},
		{"fetches from an executor that ran out", lost(2, 1, heap) + finished(2, 1) + diesOfJob(fetchAbort), ofHeap},
		{"fetches that fail after an earlier job's OOM", lost(0, 1, heap) + finished(0, 1) + jobDone(0) + diesOfJob(fetchAbort), ofAKill},
		{"too many executors lost to OOMs", lost(0, 1, heap) + entry("INFO ApplicationMaster: Final app status: FAILED, exitCode: 11, (reason: Max number of executor failures (3) reached)"), ofHeap},
		{"the main thread", jobDone(0) + dies(heap) + stopped, ofDriverHeap},
		{"the main thread, after executors recovered", lost(0, 7, heap) + jobDone(0) + dies(heap), ofDriverHeap},
		{"another thread of the driver", entry("ERROR Utils: Uncaught exception in thread task-result-getter-0") + heapError + "\n" + diesOfJob("Job 0 cancelled because "+shutDown), ofDriverHeap},
		{"a driver's thread that it outlived", job(0) + `Exception in thread "SparkUI-42" ` + heap + job(1) + jobDone(1) + stopped, healthy},
		{"the driver's threads run out", dies(noThreads), "failed other unfixable"},
		{"results past maxResultSize", diesOfJob("Job aborted due to stage failure: Total size of serialized results of 9 tasks (2 GiB) is bigger than spark.driver.maxResultSize (1 GiB)"), "failed driver_memory driver spark.driver.maxResultSize"},
		{"local mode", strings.ReplaceAll(diesOfJob(abortText(0, 7, heap)), "executor 2", "executor driver"), ofDriverHeap},
		{"a closure too large for the driver", diesOfJob("Job aborted due to stage failure: Task serialization failed: " + heap), ofDriverHeap},
		{"a traceback of another Python thread", "Exception in thread Thread-1:\n" + python("KeyError: 7") + stopped, healthy},
		{"Python on the driver", python("MemoryError"), "failed driver_memory driver spark.driver.memoryOverhead"},
		{"Python on an executor, in SQL", python("pyspark.errors.exceptions.captured.PythonException: \n  An exception was thrown from the Python worker. Please see the stack trace below.") + python("MemoryError"), "failed executor_memory python spark.executor.pyspark.memory"},
		{"what the user printed or logged", heapError + "\nnext\n" + entry("ERROR Job: not a %s", heapError) + "saw " + heapError + "\n" + stopped, healthy},
		{"YARN's report of a master past its limit", yarn("Application failed 2 times due to AM Container for appattempt_1700000000000_0007_000002 exited with  exitCode: -104"), "failed driver_memory driver spark.driver.memoryOverhead"},
		{"YARN's report of a killed master", lost(0, 7, heap) + yarn("Application failed 2 times due to AM Container for appattempt_1700000000000_0007_000002 exited with  exitCode: 143"), ofAKill},
		{"YARN's report of the driver's heap", yarn("User class threw exception: " + heap), ofDriverHeap},
		{"YARN's report of a job", yarn("User class threw exception: org.apache.spark.SparkException: " + abortText(0, 7, heap)), ofHeap},
		{"YARN's report with no cause", yarn("User application exited with status 1"), ofABug},
		{"an executor's stderr quoted by YARN", lost(0, 7, "Container from a bad node. Exit status: 52. Last 4096 bytes of stderr :\n"+entry("ERROR Utils: Uncaught exception")+heap+".") + finished(0, 7) + stopped, healthy},
		{"an OOMKilled driver pod", pod(137, "OOMKilled"), "failed driver_memory driver spark.driver.memoryOverhead"},
		{"a driver pod that completed", pod(0, "Completed"), healthy},
		{"a driver that failed beside a sidecar that completed", pod(1, "Error") + sidecar("Completed"), ofABug},
		{"a driver that completed beside a sidecar that did not", pod(0, "Completed") + sidecar("Error"), healthy},
		{"a driver of another name that completed", renamed(pod(0, "Completed")) + sidecar("Completed"), healthy},
		{"a driver of another name that failed", renamed(pod(1, "Error")) + sidecar("Completed"), ofABug},
		{"only the last of cron's runs", dies(heap) + started + stopped, healthy},
		{"no end, and a task that keeps running out", lost(0, 7, heap), "unknown executor_memory heap spark.executor.memory"},
		{"no end, and a task that has recovered", entry("ERROR TaskSchedulerImpl: Lost executor 2 on node-7: Command exited with code 52") + lost(0, 7, heap) + finished(0, 7), "unknown none none"},
	} {
		if got := brief(examine(t, started+c.log).Diagnosis()); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestExecutorsOutputTellsAnOOMFromAnEviction(t *testing.T) {
	driver := container(1, "stderr") + started + diesOfJob(abortText(3, 7, exit(143)))
	term := entry("ERROR CoarseGrainedExecutorBackend: RECEIVED SIGNAL TERM")
	for _, c := range []struct{ name, log, want string }{
		{"the JVM's notice after the driver", driver + container(2, "stderr") + ran(3) + term + container(2, "stdout") + jvmNotice, ofHeap},
		{"the JVM's notice before the driver", container(2, "stdout") + jvmNotice + driver, ofHeap},
		{"the notice of an executor that died in another stage", driver + container(2, "stderr") + ran(0) + container(2, "stdout") + jvmNotice, ofAKill},
		{"only a signal", driver + container(2, "stderr") + ran(3) + term, ofAKill},
		{"an executor's whole output before the driver's", ran(3) + jvmNotice + entry("INFO ShutdownHookManager: Shutdown hook called") + started + diesOfJob(abortText(3, 7, exit(143))), ofHeap},
		{"an executor's stdout alone", jvmNotice, "unknown executor_memory heap spark.executor.memory"},
		{"an executor's main thread", ran(3) + dies(heap), "unknown executor_memory heap spark.executor.memory"},
		{"an executor's bug", entry("ERROR Executor: Exception in task 7.0 in stage 3.0 (TID 41)") + ordinary, "unknown other none"},
		{"a signal to a busy executor", ran(3) + term, "unknown ambiguous ambiguous"},
		{"a signal to an idle executor", ran(3) + entry("INFO Executor: Finished task 7.0 in stage 3.0 (TID 41)") + term, "unknown none none"},
	} {
		if got := brief(examine(t, c.log).Diagnosis()); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestTheExitStatusSettlesWhatOutputLeavesOpen(t *testing.T) {
	for _, c := range []struct {
		name, log string
		status    int
		want      string
	}{
		{"zero, after a caught failure", aborts(0, 7, heap), 0, healthy},
		{"zero, from a launcher whose application failed", "\t final status: FAILED\n", 0, ofABug},
		{"one, with nothing said", "", 1, ofABug},
		{"one, after an OOM that level WARN does not show overcome", lost(0, 7, heap), 1, ofABug},
		{"the JVM's own", "", 52, ofDriverHeap},
		{"a bare kill", "", 137, ofAKill},
		{"a signal while tasks were running out", lost(0, 7, heap) + diesOfJob("Job 0 cancelled because "+shutDown), 143, ofAKill},
		{"a signal from the driver's own OOM handler", jvmNotice, 143, ofDriverHeap},
	} {
		var e Examiner
		writeAndClose(t, e.Output("stderr"), c.log)
		e.ExitStatus = &c.status
		if got := brief(e.Diagnosis()); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestEverySignatureSurvivesTheWayThroughEachFormat(t *testing.T) {
	for _, c := range corpus(t) {
		if c.Signature == Driver || c.Text == "" {
			continue // no task fails so
		}
		message := abortText(0, 7, c.Text)
		for format, log := range map[string]string{
			"output":    started + diesOfJob(message),
			"JSON":      started + fmt.Sprintf(`{"level":"INFO","logger":"DAGScheduler","msg":%q}`+"\n", "ResultStage 0 failed due to "+message),
			"event log": appStart + jobEnd(0, message) + appEnd,
		} {
			d := examine(t, log).Diagnosis()
			if d.Signature != c.Signature || (d.Cause == ExecutorMemory) != c.Signature.IsMemory() || !strings.Contains(d.Advice, d.Setting) {
				t.Errorf("%s, in %s: got %q and advice %q, want %s", c.Name, format, brief(d), d.Advice, c.Signature)
			}
		}
	}
}

func TestARecoveredApplicationStillShowsItsOOM(t *testing.T) {
	d := examine(t, started+lost(0, 7, heap)+finished(0, 7)+stopped).Diagnosis()
	want := Evidence{"log0", 2, Heap, lostText(0, 7, heapError)}
	if len(d.Evidence) != 1 || d.Evidence[0] != want || !strings.Contains(d.Advice, "recovered") {
		t.Errorf("got %+v", d)
	}
}

func TestAFewPastedLinesAreEnough(t *testing.T) {
	for log, want := range map[string]Cause{
		exit(52): ExecutorMemory,
		"Application application_1_0001 failed 2 times due to AM Container for appattempt_1_0001_000002 exited with  exitCode: -104": DriverMemory,
		entry("WARN YarnSchedulerBackend$YarnSchedulerEndpoint: Requesting driver to remove executor 2 for reason Exit status: 137"): Ambiguous,
		entry("ERROR SparkUncaughtExceptionHandler: Uncaught exception in thread Thread[dispatcher-Executor,5,main]") + heapError:    ExecutorMemory,
		started + heapError: DriverMemory,
	} {
		if got := examine(t, log).Diagnosis().Cause; got != want {
			t.Errorf("got %s, want %s, from %s", got, want, log)
		}
	}
}
