package bench

import (
	"context"
	"fmt"
	"time"

	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"
	"google.golang.org/protobuf/proto"

	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
	"github.com/headroom-scheduler/headroom/tests/stack"
)

const (
	tickInterval = 10 * time.Second
	tickingNodes = 50
	tickingFor   = time.Minute
)

// history is what Temporal stores for each node and hour.
type history struct {
	Events float64 `json:"events_per_node_hour"`
	Bytes  float64 `json:"bytes_per_node_hour"`
}

// historyOf counts the events between two moments, in every run of every workflow that a query finds.
func historyOf(s *stack.Stack, query string, nodes int, from, to time.Time) (h history) {
	ctx, temporal := s.TB.Context(), s.Control.Temporal()
	for request := (&workflowservice.ListWorkflowExecutionsRequest{Query: query, PageSize: 1000}); ; {
		page := stack.Must(temporal.ListWorkflow(ctx, request))(s.TB)
		for _, run := range page.GetExecutions() {
			for events := temporal.GetWorkflowHistory(ctx, run.GetExecution().GetWorkflowId(), run.GetExecution().GetRunId(), false, 0); events.HasNext(); {
				if event := stack.Must(events.Next())(s.TB); event.GetEventTime().AsTime().After(from) && event.GetEventTime().AsTime().Before(to) {
					h.Events, h.Bytes = h.Events+1, h.Bytes+float64(proto.Size(event))
				}
			}
		}
		if request.NextPageToken = page.GetNextPageToken(); len(request.NextPageToken) == 0 {
			nodeHours := float64(nodes) * to.Sub(from).Hours()
			return history{h.Events / nodeHours, h.Bytes / nodeHours}
		}
	}
}

// ticking is the cheapest loop that a workflow can run itself: it reads its node, and never has to resize it.
func ticking(ctx workflow.Context) error {
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{StartToCloseTimeout: tickInterval})
	for {
		if err := workflow.ExecuteActivity(ctx, readNode).Get(ctx, nil); err != nil {
			return err
		}
		if err := workflow.Sleep(ctx, tickInterval); err != nil {
			return err
		}
	}
}

func readNode(context.Context) (capacitywire.Reading, error) { return capacitywire.Reading{}, nil }

// tick measures a fleet of ticking workflows.
func tick(s *stack.Stack) history {
	const queue = "ticking"
	w := worker.New(s.Control.Temporal(), queue, worker.Options{})
	w.RegisterWorkflow(ticking)
	w.RegisterActivity(readNode)
	stack.Check(s.TB, w.Start())
	defer w.Stop()
	for i := range tickingNodes {
		options := client.StartWorkflowOptions{ID: fmt.Sprint("ticking-", i), TaskQueue: queue}
		stack.Must(s.Control.Temporal().ExecuteWorkflow(s.TB.Context(), options, ticking))(s.TB)
		time.Sleep(tickInterval / tickingNodes)
	}
	began := time.Now()
	time.Sleep(tickingFor)
	return historyOf(s, "WorkflowType = 'ticking'", tickingNodes, began, time.Now())
}
