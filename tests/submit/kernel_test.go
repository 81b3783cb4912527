package submit

import (
	"strings"
	"testing"
	"time"

	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/evictionwire"
	"github.com/headroom-scheduler/headroom/internal/wire/sparkwire"
	"github.com/headroom-scheduler/headroom/tests/stack"
)

const bareKill = `[ $n = 2 ] || abort "ExecutorLostFailure (executor 2 exited caused by one of the running tasks)` +
	` Reason: Container from a bad node: $VICTIM on host: dn-17. Exit status: 137. Diagnostics: Killed by external signal"`

func TestABareKillEarnsARerunOnlyOnAnAgentsWord(t *testing.T) {
	t.Parallel()
	p := startPlane(t)
	// Under dynamic allocation the plugin has larger executors, but gives none for a bare kill.
	killedJob := func(t *testing.T, settings string) (*job, eventwire.Victim) {
		j := p.job(t, bareKill, "--rerun-safe -- --master yarn -c spark.dynamicAllocation.enabled=true app.jar")
		app := j.onYARN(finished, settings).app
		victim := eventwire.Victim{App: app, Container: strings.Replace(app, "application", "container", 1) + "_01_000002"}
		j.Env = append(j.Env, "VICTIM="+victim.Container)
		return j, victim
	}

	t.Run("which may come after the job has ended", func(t *testing.T) {
		j, victim := killedJob(t, "")
		stack.Check(t, j.Start())
		time.Sleep(time.Second)
		kill := evictionwire.VictimEvent{Host: "dn-17", Event: eventwire.Event{Time: time.Now(), Action: eventwire.ActionKernelKill, Result: eventwire.Done, Victim: victim}}
		stack.Check(t, p.control.RecordVictims(t.Context(), victim.App, []evictionwire.VictimEvent{kill, kill}))
		if run := j.ends("exit status 0", 2).concludes(sparkwire.AppSucceeded, "succeeded"); run.Attempts[1].Scale != (sparkwire.Scale{Driver: 1, Executor: 2}) {
			t.Errorf("%+v", run)
		}

		headroom := func(args ...string) string {
			return stack.Run(t, []string{"HEADROOM_CONFIG=" + p.config()}, j.stderr.String(), stack.Binary(t, "headroom"), args...).Stdout
		}
		if got := headroom("node", "history", "--app", victim.App); strings.Count(got, "OOM killer has acted in "+victim.Container) != 1 {
			t.Errorf("the history is\n%s", got)
		}
		if got := headroom("spark", "diagnose", "-"); !strings.Contains(got, "executor_memory (container)") || !strings.Contains(got, "the agent on dn-17") {
			t.Errorf("the diagnosis is\n%s", got)
		}
	})

	t.Run("and not without it", func(t *testing.T) {
		j, _ := killedJob(t, "spark: {rerun_wait: 2s}")
		j.ends("exit status 1", 1).concludes(sparkwire.AppFailed, "ambiguous")

		p.temporal.Kill()
		o := stack.Run(t, []string{"HEADROOM_CONFIG=" + p.config()}, j.stderr.String(), stack.Binary(t, "headroom"), "spark", "diagnose", "-")
		if o.Status != 0 || !strings.Contains(o.Stdout, "it is not known whether the kernel killed") {
			t.Errorf("without Temporal: %+v", o)
		}
	})
}
