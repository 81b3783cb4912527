package upgrade

import (
	"fmt"
	"strings"

	enumspb "go.temporal.io/api/enums/v1"

	"github.com/headroom-scheduler/headroom/tests/stack"
	"github.com/headroom-scheduler/headroom/workflows"
)

// nondeterminism is the code in the message with which Temporal's SDK gives up a replay.
const nondeterminism = "TMPRL1100"

// ordersResizes reports whether a worker has sent a resize to an agent.
func (c *cluster) ordersResizes(worker *stack.Daemon) bool {
	c.TB.Helper()
	for _, history := range c.HistoriesOfType("HeadroomNode") {
		for _, event := range history.Events {
			if order := event.GetActivityTaskScheduledEventAttributes(); order.GetActivityType().GetName() == "Resize" {
				// Events are numbered from 1, and a worker's identity starts with its process id.
				task := history.Events[order.GetWorkflowTaskCompletedEventId()-1].GetWorkflowTaskCompletedEventAttributes()
				if strings.HasPrefix(task.GetIdentity(), fmt.Sprint(worker.PID(), "@")) {
					return true
				}
			}
		}
	}
	return false
}

// expectSoundHistories checks that no worker has failed to replay a workflow, and that today's code can replay every run.
// A live worker replays only the runs that are open when it takes over.
func (c *cluster) expectSoundHistories() {
	c.TB.Helper()
	// A replay for a query leaves nothing in the history.
	for line := range strings.Lines(c.Worker.Log() + c.todaysWorker.Log()) {
		if strings.Contains(line, nondeterminism) {
			c.TB.Fatalf("a worker logged %s", line)
		}
	}
	for _, kind := range []string{"HeadroomNode", "HeadroomFleet", "HeadroomLedger", "HeadroomRollout", "HeadroomJobs"} {
		histories := c.HistoriesOfType(kind)
		if len(histories) == 0 {
			c.TB.Errorf("no %s has run", kind)
		}
		for _, history := range histories {
			id := history.Events[0].GetWorkflowExecutionStartedEventAttributes().GetWorkflowId()
			for _, event := range history.Events {
				switch failed := event.GetWorkflowTaskFailedEventAttributes(); failed.GetCause() {
				case enumspb.WORKFLOW_TASK_FAILED_CAUSE_NON_DETERMINISTIC_ERROR, enumspb.WORKFLOW_TASK_FAILED_CAUSE_WORKFLOW_WORKER_UNHANDLED_FAILURE:
					c.TB.Errorf("a task of %s failed: %s", id, failed.GetFailure().GetMessage())
				}
			}
			if err := stack.Replay(history, workflows.Register); err != nil {
				c.TB.Errorf("replay %s: %v", id, err)
			}
		}
	}
}
