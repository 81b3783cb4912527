package sparklog

import (
	"fmt"
	"io"
	"strings"
	"testing"
)

const (
	heapError = "java.lang.OutOfMemoryError: Java heap space"
	frames    = "\n\tat org.apache.spark.scheduler.Task.run(Task.scala:141)\n"
	heap      = heapError + frames
	ordinary  = "java.lang.ArithmeticException: / by zero" + frames
	fetch     = "org.apache.spark.shuffle.FetchFailedException" + frames
	noThreads = "java.lang.OutOfMemoryError: unable to create native thread" + frames
	jvmNotice = "#\n# " + heapError + "\n# -XX:OnOutOfMemoryError=\"kill %p\"\n#   Executing /bin/sh -c \"kill 4242\"...\n"
)

var (
	started = entry("INFO SparkContext: Running Spark version 3.5.9")
	stopped = entry("INFO SparkContext: Successfully stopped SparkContext")
)

func entry(format string, args ...any) string {
	return "25/03/01 10:00:00 " + fmt.Sprintf(format, args...) + "\n"
}

func exit(code int) string {
	return fmt.Sprintf("ExecutorLostFailure (executor 2 exited caused by one of the running tasks) Reason: Command exited with code %d", code)
}

func lostText(stage, index int, reason string) string {
	return fmt.Sprintf("Lost task %d.0 in stage %d.0 (TID 41) (node-7 executor 2): %s", index, stage, reason)
}

func lost(stage, index int, reason string) string {
	return entry("WARN TaskSetManager: %s", lostText(stage, index, reason))
}

func finished(stage, index int) string {
	return entry("INFO TaskSetManager: Finished task %d.1 in stage %d.0 (TID 42) in 9 ms on node-7 (executor 3) (1/2)", index, stage)
}

func abortText(stage, index int, reason string) string {
	return fmt.Sprintf("Job aborted due to stage failure: Task %d in stage %d.0 failed 4 times, most recent failure: %s\nDriver stacktrace:", index, stage, lostText(stage, index, reason))
}

// aborts is a task's last failure, and the job's.
func aborts(stage, index int, reason string) string {
	return lost(stage, index, reason) + entry("INFO DAGScheduler: ResultStage %d (count) failed in 9 s due to %s", stage, abortText(stage, index, reason))
}

func dies(of string) string { return `Exception in thread "main" ` + of }

func diesOfJob(reason string) string {
	return dies("org.apache.spark.SparkException: " + reason + frames)
}

func job(id int) string {
	return entry("INFO DAGScheduler: Got job %d (count) with 2 output partitions", id)
}

func jobDone(id int) string {
	return entry("INFO DAGScheduler: Job %d finished: count, took 1.0 s", id)
}

func container(n int, file string) string {
	return fmt.Sprintf("Container: container_e03_1700000000000_0007_01_%06d on node-7_45454\nLogType:%s\nLogContents:\n", n, file)
}

func ran(stage int) string {
	return entry("INFO Executor: Running task 7.0 in stage %d.0 (TID 41)", stage)
}

func python(last string) string {
	return traceback + "\n  File \"/opt/spark/python/pyspark/rdd.py\", line 9, in collect\n    return list(rows)\n" + last + "\n"
}

const fetchAbort = "Job aborted due to stage failure: ResultStage 3 (count) has failed the maximum allowable number of times: 4. Most recent failure reason:\n" + fetch

func examine(t *testing.T, logs ...string) *Examiner {
	t.Helper()
	var e Examiner
	for i, log := range logs {
		if err := e.Read(fmt.Sprint("log", i), strings.NewReader(log)); err != nil {
			t.Fatal(err)
		}
	}
	return &e
}

// brief is a diagnosis in brief.
func brief(d Diagnosis) string {
	return strings.TrimSpace(fmt.Sprint(d.Outcome, " ", d.Cause, " ", d.Signature, " ", d.Setting))
}

const (
	ofHeap       = "failed executor_memory heap spark.executor.memory"
	ofDriverHeap = "failed driver_memory driver spark.driver.memory"
	ofAKill      = "failed ambiguous ambiguous"
	ofABug       = "failed other none"
	healthy      = "succeeded none none"
)

func write(t *testing.T, w io.Writer, text string) {
	if n, err := io.WriteString(w, text); n != len(text) || err != nil {
		t.Errorf("wrote %d bytes of %d: %v", n, len(text), err)
	}
}

func writeAndClose(t *testing.T, w io.WriteCloser, text string) {
	write(t, w, text)
	if err := w.Close(); err != nil {
		t.Error(err)
	}
}
