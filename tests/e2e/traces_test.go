package e2e

import (
	"context"
	"encoding/hex"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	collectorpb "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	commonpb "go.opentelemetry.io/proto/otlp/common/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	"github.com/headroom-scheduler/headroom/internal/audit"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/tests/stack"
)

// collector is an OTLP receiver, over both HTTP and gRPC.
type collector struct {
	collectorpb.UnimplementedTraceServiceServer
	httpURL, grpcURL string

	mu     sync.Mutex
	traces map[string][]*tracepb.Span
}

func newCollector(t *testing.T) *collector {
	t.Helper()
	c := &collector{traces: map[string][]*tracepb.Span{}}
	web := httptest.NewServer(c)
	t.Cleanup(web.Close)
	listener := stack.Must(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0"))(t)
	server := grpc.NewServer()
	collectorpb.RegisterTraceServiceServer(server, c)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	c.httpURL, c.grpcURL = web.URL, "http://"+listener.Addr().String()
	return c
}

func (c *collector) overHTTP() []string {
	return []string{"OTEL_EXPORTER_OTLP_ENDPOINT=" + c.httpURL, "OTEL_BSP_SCHEDULE_DELAY=200"}
}

func (c *collector) overGRPC() []string {
	return []string{"OTEL_EXPORTER_OTLP_ENDPOINT=" + c.grpcURL, "OTEL_EXPORTER_OTLP_PROTOCOL=grpc", "OTEL_BSP_SCHEDULE_DELAY=200"}
}

func (c *collector) Export(_ context.Context, request *collectorpb.ExportTraceServiceRequest) (*collectorpb.ExportTraceServiceResponse, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, resource := range request.GetResourceSpans() {
		for _, scope := range resource.GetScopeSpans() {
			for _, span := range scope.GetSpans() {
				id := hex.EncodeToString(span.GetTraceId())
				c.traces[id] = append(c.traces[id], span)
			}
		}
	}
	return &collectorpb.ExportTraceServiceResponse{}, nil
}

func (c *collector) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var request collectorpb.ExportTraceServiceRequest
	if body, err := io.ReadAll(r.Body); err != nil || r.URL.Path != "/v1/traces" || proto.Unmarshal(body, &request) != nil {
		http.Error(w, "not OTLP", http.StatusBadRequest)
		return
	}
	_, _ = c.Export(r.Context(), &request)
}

// trace returns a trace's spans by name.
func (c *collector) trace(id string) map[string]*tracepb.Span {
	c.mu.Lock()
	defer c.mu.Unlock()
	named := map[string]*tracepb.Span{}
	for _, span := range c.traces[id] {
		named[span.GetName()] = span
	}
	return named
}

func attribute(span *tracepb.Span, key string) *commonpb.AnyValue {
	for _, kv := range span.GetAttributes() {
		if kv.GetKey() == key {
			return kv.GetValue()
		}
	}
	return nil
}

// expectDecisions compares the agent's audit log with the traces that the agent and the worker exported.
func (c *collector) expectDecisions(t *testing.T, s fixture) {
	seen := map[string]bool{}
	for _, r := range s.Audit(audit.Agent) {
		if seen[r.TraceID] {
			t.Errorf("two records have the trace %q", r.TraceID)
		}
		seen[r.TraceID] = true
		if r.Action == eventwire.ActionRestore {
			continue
		}
		want := []string{"decision", "read node", "UpdateWorkflow:report", "RunActivity:Decide"}
		resized := r.Action == eventwire.ActionResize && r.Result == eventwire.Done
		if resized {
			want = append(want, "RunActivity:Resize", "yarn resize")
		}
		var spans map[string]*tracepb.Span
		s.Eventually("trace "+r.TraceID+" is whole", func() bool {
			spans = c.trace(r.TraceID)
			return !slices.ContainsFunc(want, func(name string) bool { return spans[name] == nil })
		})

		root := spans["decision"]
		if len(root.GetParentSpanId()) > 0 || attribute(root, "headroom.verdict.memory").GetStringValue() != string(r.Decision.Memory) ||
			attribute(root, "headroom.node_usage.memory_mb").GetIntValue() != int64(*r.Inputs.NodeUsage.Memory) {
			t.Errorf("the root span does not match its record %+v: %v", r.Event, root)
		}
		if resized && attribute(spans["yarn resize"], "yarn.capacity.memory_mb").GetIntValue() != int64(r.To.Memory) {
			t.Errorf("the trace lacks YARN's answer: %v", spans["yarn resize"])
		}
	}
	if len(seen) < 4 {
		t.Errorf("only %d decisions were checked", len(seen))
	}
}

// expectPreemption checks that one trace has a preemption, from the decision that began it to its disarming.
func (c *collector) expectPreemption(t *testing.T, s fixture, id string) {
	var actions []eventwire.Action
	for _, r := range s.Audit(audit.Agent) {
		if r.TraceID == id && r.Result == eventwire.Done {
			actions = append(actions, r.Action)
		}
	}
	// Before these come the decision itself and, unless that took the node to its floor, its closing.
	if want := []eventwire.Action{eventwire.ActionPreempt, eventwire.ActionDisarm, eventwire.ActionEvict}; len(actions) <= len(want) || !slices.Equal(actions[len(actions)-len(want):], want) {
		t.Errorf("the records of trace %s are %v", id, actions)
	}
	for _, name := range []string{"decision", "RunActivity:Survey", "RunActivity:Evict", "yarn resize", "evict", "RunActivity:File"} {
		s.Eventually("the trace has the span "+name, func() bool { return c.trace(id)[name] != nil })
	}
}
