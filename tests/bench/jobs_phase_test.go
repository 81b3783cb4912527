package bench

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"path/filepath"
	"sync"
	"time"

	"github.com/headroom-scheduler/headroom/temporal-dev/stack/hadoop"
	"github.com/headroom-scheduler/headroom/tests/rig/spark"
	"github.com/headroom-scheduler/headroom/tests/stack"
)

// submittedJob is a queuedJob in one way.
type submittedJob struct {
	queuedJob
	run *spark.Run
	// failure is why spark-submit did not end well. It is set once the phase is over.
	failure error
}

// runPhase times a phase from its first submission to its last finish, and leaves the node empty.
func (w jobsWay) runPhase(phase jobsPhase, queued []queuedJob) phaseResult {
	tb := w.TB
	jobs, commands := make([]submittedJob, len(queued)), make([]*spark.Command, len(queued))
	for i, job := range queued {
		job.application.Dir = filepath.Join(w.logs, job.name)
		jobs[i].queuedJob, commands[i] = job, w.command(job)
	}
	killsBefore, evictionsBefore := stack.Must(w.Cgroup.OOMKills())(tb), w.evictions()

	ctx, cancel := context.WithTimeout(tb.Context(), phase.limit)
	defer cancel()
	watch := newNodeWatch(w, phase.name)
	var running sync.WaitGroup
	for i, command := range commands {
		jobs[i].run = stack.Must(command.Start())(tb)
		running.Go(func() { jobs[i].wait(ctx) })
	}
	over := make(chan struct{})
	go func() { running.Wait(); close(over) }()
	watch.until(over)

	r := phaseResult{Seconds: math.Round(time.Since(watch.began).Seconds()), CutOff: ctx.Err() != nil, nodeUse: watch.summary()}
	for _, job := range jobs {
		w.killIfRunning(job)
	}
	// A driver renames its event log as it exits, so the logs are read only afterwards.
	w.Eventually("the node is empty", func() bool { return w.InYARN().Containers == 0 })
	for _, job := range jobs {
		r.add(w.judge(job))
	}
	r.KernelKills, r.Evictions = stack.Must(w.Cgroup.OOMKills())(tb)-killsBefore, w.evictions()-evictionsBefore
	fmt.Printf("%s %s: %+v\n", w.name, phase.name, r)
	return r
}

func (w jobsWay) command(job queuedJob) *spark.Command {
	tb := w.TB
	command := stack.Must(w.dist.Command(tb.Context(), spark.Submission{
		Dir: job.application.Dir, Cluster: spark.YARN(w.YARN), ClusterMode: true, Conf: job.conf(w.dist),
		Program: stack.Must(job.application.Program(tb.Context(), w.dist))(tb),
	}))(tb)
	command.Env = append(command.Env, "HADOOP_USER_NAME="+job.user)
	return command
}

func (j *submittedJob) wait(ctx context.Context) {
	switch result, err := j.run.Wait(ctx); {
	case errors.Is(err, context.DeadlineExceeded):
		j.failure = errors.New("it was cut off")
	case err != nil:
		j.failure = err
	case result.Status != 0:
		j.failure = fmt.Errorf("spark-submit exited with %d", result.Status)
	}
}

func (w jobsWay) killIfRunning(job submittedJob) {
	tb, rm := w.TB, w.YARN.ResourceManager.Client()
	for _, fate := range stack.Must(rm.Tagged(tb.Context(), job.name))(tb) {
		if !fate.Ended {
			stack.Check(tb, rm.KillApplication(tb.Context(), fate.ID, "cut off by the benchmark"))
		}
	}
}

// judge checks a job's answers, and counts what it lost.
func (w jobsWay) judge(job submittedJob) (harm jobsHarm) {
	tb := w.TB
	for _, fate := range stack.Must(w.YARN.ResourceManager.Client().Tagged(tb.Context(), job.name))(tb) {
		harm.Preemptions += w.preemptions(fate.ID)
	}
	if err := errors.Join(job.failure, job.application.Check()); err != nil {
		fmt.Printf("%s: %s failed: %v\nsee %s\n", w.name, job.name, err, job.run.LogFile())
		harm.Failed = 1
	}
	for _, log := range job.run.EventLogs() {
		for _, executor := range stack.Must(spark.ReadEvents(log))(tb).Executors {
			if executor.Removed != "" { // Without dynamic allocation, Spark gives none back.
				harm.ExecutorsLost++
			}
		}
	}
	return harm
}

// preemptions is the ResourceManager's count of an application's preempted containers.
func (w jobsWay) preemptions(app string) int {
	tb := w.TB
	url := fmt.Sprintf("%s/ws/v1/cluster/apps/%s?user.name=%s", w.YARN.ResourceManager.URL(), app, hadoop.Admin)
	request := stack.Must(http.NewRequestWithContext(tb.Context(), http.MethodGet, url, http.NoBody))(tb)
	request.Header.Set("Accept", "application/json")
	response, err := http.DefaultClient.Do(request)
	stack.Check(tb, err)
	defer response.Body.Close()
	body := stack.Must(io.ReadAll(response.Body))(tb)
	if response.StatusCode != http.StatusOK {
		tb.Fatalf("read %s: YARN answered %s: %s", app, response.Status, body)
	}
	reply := stack.Decode[struct {
		App struct{ NumNonAMContainerPreempted, NumAMContainerPreempted int }
	}](tb, string(body))
	return reply.App.NumNonAMContainerPreempted + reply.App.NumAMContainerPreempted
}
