package telemetry

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
)

func TestTracesAreExportedAsTheEnvironmentSays(t *testing.T) {
	for _, test := range []struct {
		name, value string
		exported    bool
		refusal     string
	}{
		{"OTEL_TRACES_EXPORTER", "", true, ""},
		{"OTEL_TRACES_EXPORTER", "otlp", true, ""},
		{"OTEL_TRACES_EXPORTER", "none", false, ""},
		{"OTEL_SDK_DISABLED", "TRUE", false, ""},
		{"OTEL_TRACES_EXPORTER", "zipkin", false, "use otlp or none"},
		{"OTEL_EXPORTER_OTLP_TRACES_PROTOCOL", "http/json", false, "use http/protobuf or grpc"},
	} {
		t.Run(test.name+"="+test.value, func(t *testing.T) {
			var exported atomic.Bool
			collector := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { exported.Store(true) }))
			defer collector.Close()
			t.Setenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", collector.URL)
			t.Setenv(test.name, test.value)

			tracer, flush, err := NewTracer(t.Context(), "test", slog.New(slog.DiscardHandler))
			if test.refusal != "" {
				if err == nil || !strings.Contains(err.Error(), test.refusal) {
					t.Fatalf("got %v, want %q", err, test.refusal)
				}
				return
			}
			if err != nil {
				t.Fatal(err)
			}
			_, span := tracer.Start(t.Context(), "resize")
			span.End()
			flush()
			if !span.SpanContext().HasTraceID() || exported.Load() != test.exported {
				t.Errorf("the trace has the id %v, and was exported: %v", span.SpanContext().TraceID(), exported.Load())
			}
		})
	}
}

func TestNoCollectorIsTriedWithNothingSet(t *testing.T) {
	for _, name := range []string{"OTEL_TRACES_EXPORTER", "OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"} {
		t.Setenv(name, "")
	}
	if exporter, err := newExporter(t.Context()); exporter != nil || err != nil {
		t.Errorf("got %T, with %v", exporter, err)
	}
}
