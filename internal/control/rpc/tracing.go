package rpc

import (
	"context"
	"strings"

	"go.opentelemetry.io/otel/trace"
	"go.temporal.io/sdk/contrib/opentelemetry"
	"go.temporal.io/sdk/interceptor"

	"github.com/headroom-scheduler/headroom/internal/wire/evictionwire"
)

func newTracing(tracer trace.Tracer) (interceptor.Interceptor, error) {
	return opentelemetry.NewTracingInterceptor(opentelemetry.TracerOptions{
		Tracer:                  tracer,
		SpanStarter:             startSpan,
		DisableQueryTracing:     true,
		DisableSignalTracing:    true,
		AllowInvalidParentSpans: true,
	})
}

// startSpan keeps it at one trace for each decision. Temporal's spans appear only
// inside a trace that Headroom began. A workflow's own span would never end, and
// an update handler's would be sent again at each replay, so those are left out.
func startSpan(ctx context.Context, tracer trace.Tracer, name string, options ...trace.SpanStartOption) trace.Span {
	operation, _, _ := strings.Cut(name, ":")
	switch parent := trace.SpanFromContext(ctx); {
	case name == "RunWorkflow:"+evictionwire.Workflow:
		return parent // an eviction belongs to the decision that began it
	case operation == "StartWorkflow", operation == "RunWorkflow":
		return trace.SpanFromContext(context.Background())
	case operation == "ValidateUpdate", operation == "HandleUpdate", !parent.SpanContext().IsValid():
		return parent // it carries the parent's ids and records nothing
	}
	_, span := tracer.Start(ctx, name, options...)
	return span
}
