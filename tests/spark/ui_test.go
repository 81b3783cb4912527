package spark

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/headroom-scheduler/headroom/temporal-dev/stack/process"
	"github.com/headroom-scheduler/headroom/tests/rig/spark"
	"github.com/headroom-scheduler/headroom/tests/stack"
)

var look = flag.Duration("look", 0, "keep each Spark UI up for this long, to open it in a browser")

// TestUI reads what the stage page is drawn from, live and in a history server without the jar.
func TestUI(t *testing.T) {
	t.Parallel()
	dist := distribution(t)
	ports := stack.Must(process.FreePorts(2))(t)
	// Two tasks wait together and are killed. One of their retries waits again, and the other succeeds.
	j := submit(t, dist, spark.Submission{
		Cluster: standalone(t, dist), Workload: spark.Workload{Kind: spark.AwaitKill, Width: 2, Attempts: 3, Tasks: 4},
		Conf: conf{"spark.ui.enabled": "true", "spark.ui.port": fmt.Sprint(ports[0])},
	})
	stack.Check(t, j.Await(j.ctx, "two tasks wait", func() bool { return len(j.WaitingAttempts()) == 2 }))
	stack.Check(t, syscall.Kill(j.WaitingAttempts()[0].PID, syscall.SIGKILL))
	awaitStagePage(j.ctx, t, ports[0], j.App(), "RUNNING")

	stack.Check(t, j.Release())
	e := j.wait()
	e.expectAnswer()
	e.expectSignature("ambiguous")
	e.expectSizes()

	history := stack.Must(process.Start(process.Spec{
		Name: "the history server", Path: dist.SparkClass(), Args: []string{"org.apache.spark.deploy.history.HistoryServer"},
		LogFile: filepath.Join(j.Dir, "history.log"),
		Env: append(dist.Env(), fmt.Sprintf("SPARK_HISTORY_OPTS=%s -Dspark.history.ui.port=%d -Dspark.history.fs.logDirectory=%s",
			dist.JavaOptions(), ports[1], filepath.Dir(j.EventLogs()[0]))),
	}))(t)
	t.Cleanup(history.Kill)
	awaitStagePage(j.ctx, t, ports[1], j.App(), "SUCCESS")
}

type accumulator struct{ Name, Update string }

type stagePage struct {
	AccumulatorUpdates []accumulator
	Tasks              map[string]struct {
		Attempt            int
		Status             string
		AccumulatorUpdates []accumulator
	}
}

// shows tells whether both retries have their profile and no other task has any, with one in the given status.
func (p stagePage) shows(status string) bool {
	var statuses []string
	for _, task := range p.Tasks {
		labelled := slices.ContainsFunc(task.AccumulatorUpdates, func(a accumulator) bool {
			return a.Name == "Retry profile" && strings.HasPrefix(a.Update, "double_cpus (cpus 2, executor 512 MiB")
		})
		if labelled != (task.Attempt > 0) {
			return false
		}
		if labelled {
			statuses = append(statuses, task.Status)
		}
	}
	// The page has the column only if the stage has an accumulator.
	return len(p.AccumulatorUpdates) > 0 && len(statuses) >= 2 && slices.Contains(statuses, status)
}

func awaitStagePage(ctx context.Context, t *testing.T, port int, app, status string) {
	t.Helper()
	url := fmt.Sprintf("http://127.0.0.1:%d/api/v1/applications/%s/stages/0/0?details=true", port, app)
	for page, err := getStagePage(ctx, url); !page.shows(status); {
		if ctx.Err() != nil {
			t.Fatalf("%s never showed the retries' profiles; last it had %+v, error %v", url, page, err)
		}
		time.Sleep(500 * time.Millisecond)
		page, err = getStagePage(t.Context(), url)
	}
	t.Logf("the UI of %s is at http://127.0.0.1:%d", app, port)
	time.Sleep(*look)
}

func getStagePage(ctx context.Context, url string) (page stagePage, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return page, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return page, err
	}
	defer response.Body.Close() //nolint:errcheck // Only read.
	err = json.NewDecoder(response.Body).Decode(&page)
	return page, err
}
