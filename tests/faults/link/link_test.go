package link

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"
)

func TestLink(t *testing.T) {
	var served atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { served.Add(1) }))
	defer server.Close()
	l := To(t, server.Listener.Addr().String())
	post := func(timeout time.Duration) error {
		ctx, cancel := context.WithTimeout(t.Context(), timeout)
		defer cancel()
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+l.Address(), http.NoBody)
		if err != nil {
			t.Fatal(err)
		}
		request.Close = true
		response, err := server.Client().Do(request)
		if err != nil {
			return err
		}
		return response.Body.Close()
	}

	l.Set(Fault{Silent: true})
	if err := post(100 * time.Millisecond); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("a silent link gave %v", err)
	}
	l.Set(Fault{Reset: true})
	if err := post(time.Minute); err == nil || errors.Is(err, context.DeadlineExceeded) || served.Load() > 0 {
		t.Errorf("a link that resets gave %v, and the server has had %d requests", err, served.Load())
	}

	const delay = 50 * time.Millisecond
	l.Set(Fault{Delay: delay})
	posted, start := l.Posted(), time.Now()
	if err := post(time.Minute); err != nil || time.Since(start) < 2*delay || served.Load() != 1 {
		t.Errorf("a slow link gave %v after %v", err, time.Since(start))
	}
	select {
	case <-posted:
	case <-time.After(time.Minute):
		t.Error("the POST was not noticed")
	}
}
