package daemon

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestServe(t *testing.T) {
	d := &Daemon{Log: slog.New(slog.DiscardHandler), Metrics: newRegistry(), Routes: http.NewServeMux()}
	defer d.Close()
	health := func(context.Context) map[string]error { return map[string]error{"process": nil} }
	ready := func(context.Context) map[string]error {
		return map[string]error{"queue": errors.New("not polling"), "fleet": nil}
	}
	if err := d.Serve(t.Context(), "", health, ready); err != nil || len(d.closers) > 0 {
		t.Fatalf("an empty address started %d servers, with %v", len(d.closers), err)
	}

	other := httptest.NewServer(http.NotFoundHandler())
	defer other.Close()
	if err := d.Serve(t.Context(), other.Listener.Addr().String(), health, ready); err == nil || !strings.Contains(err.Error(), "a free address") {
		t.Fatalf("an address that is taken gave %v", err)
	}

	if err := d.Serve(t.Context(), "127.0.0.1:0", health, ready); err != nil || len(d.closers) != 1 {
		t.Fatalf("Close would stop %d servers, with %v", len(d.closers), err)
	}
	for _, want := range []struct {
		path, body string
		status     int
	}{
		{"/metrics", "headroom_build_info", http.StatusOK},
		{"/healthz", "process: ok\n", http.StatusOK},
		{"/readyz", "fleet: ok\nqueue: not polling\n", http.StatusServiceUnavailable},
	} {
		reply := httptest.NewRecorder()
		d.Routes.ServeHTTP(reply, httptest.NewRequestWithContext(t.Context(), http.MethodGet, want.path, nil))
		if reply.Code != want.status || !strings.Contains(reply.Body.String(), want.body) {
			t.Errorf("%s answered %d: %s", want.path, reply.Code, reply.Body)
		}
	}
}
