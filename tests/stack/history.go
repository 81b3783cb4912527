package stack

import (
	"compress/gzip"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"testing"

	historypb "go.temporal.io/api/history/v1"
	"go.temporal.io/api/temporalproto"
	workflowpb "go.temporal.io/api/workflow/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	sdklog "go.temporal.io/sdk/log"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/headroom-scheduler/headroom/workflows"
)

// Histories returns the history of each run of a workflow, oldest first.
func (s *Stack) Histories(workflowID string) (runs []*historypb.History) {
	s.TB.Helper()
	for runID := ""; ; {
		history := s.history(workflowID, runID)
		runs = append([]*historypb.History{history}, runs...)
		if runID = history.Events[0].GetWorkflowExecutionStartedEventAttributes().GetContinuedExecutionRunId(); runID == "" {
			return runs
		}
	}
}

// HistoriesOfType returns the history of each run of each workflow of a type, oldest first.
// It leaves out one that no worker has taken up yet, which has nothing to replay.
func (s *Stack) HistoriesOfType(workflowType string) (runs []*historypb.History) {
	s.TB.Helper()
	request := &workflowservice.ListWorkflowExecutionsRequest{Query: fmt.Sprintf("WorkflowType = %q", workflowType)}
	listed := Must(s.Control.Temporal().ListWorkflow(s.TB.Context(), request))(s.TB).GetExecutions()
	slices.SortFunc(listed, func(a, b *workflowpb.WorkflowExecutionInfo) int {
		return a.GetStartTime().AsTime().Compare(b.GetStartTime().AsTime())
	})
	for _, run := range listed {
		history := s.history(run.GetExecution().GetWorkflowId(), run.GetExecution().GetRunId())
		if slices.ContainsFunc(history.Events, func(e *historypb.HistoryEvent) bool { return e.GetWorkflowTaskCompletedEventAttributes() != nil }) {
			runs = append(runs, history)
		}
	}
	return runs
}

func (s *Stack) history(workflowID, runID string) *historypb.History {
	s.TB.Helper()
	history := &historypb.History{}
	for events := s.Control.Temporal().GetWorkflowHistory(s.TB.Context(), workflowID, runID, false, 0); events.HasNext(); {
		history.Events = append(history.Events, Must(events.Next())(s.TB))
	}
	return history
}

// Replay runs a history through the workflows that register registers.
func Replay(history *historypb.History, register func(workflows.Registry)) error {
	replayer := worker.NewWorkflowReplayer()
	register(replayer)
	started := history.Events[0].GetWorkflowExecutionStartedEventAttributes()
	return replayer.ReplayWorkflowHistoryWithOptions(sdklog.NewStructuredLogger(slog.New(slog.DiscardHandler)), history, worker.ReplayWorkflowHistoryOptions{
		OriginalExecution: workflow.Execution{ID: started.GetWorkflowId(), RunID: started.GetOriginalExecutionRunId()},
	})
}

// SaveHistory writes a history as `temporal workflow show --output json` prints it, compressed.
func SaveHistory(tb testing.TB, path string, history *historypb.History) {
	tb.Helper()
	text := Must(temporalproto.CustomJSONMarshalOptions{}.Marshal(history))(tb)
	f := Must(os.Create(path))(tb)
	compressed := gzip.NewWriter(f)
	_, err := compressed.Write(text)
	Check(tb, errors.Join(err, compressed.Close(), f.Close()))
}

// LoadHistory reads what SaveHistory wrote.
func LoadHistory(tb testing.TB, path string) *historypb.History {
	tb.Helper()
	f := Must(os.Open(path))(tb)
	defer f.Close()
	return Must(client.HistoryFromJSON(Must(gzip.NewReader(f))(tb), client.HistoryJSONOptions{}))(tb)
}
