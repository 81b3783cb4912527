package control

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"go.temporal.io/sdk/worker"

	"github.com/headroom-scheduler/headroom/internal/loop"
)

const (
	restartDelay      = 2 * time.Second
	pollCheckInterval = 5 * time.Second
)

// Server serves a task queue for as long as it runs, whatever happens to Temporal.
type Server struct {
	Client   *Client
	Queue    string
	Options  worker.Options
	Register func(worker.Registry)
	Log      *slog.Logger

	serving atomic.Bool
}

// Run serves the queue until the context ends. The SDK's worker fails to start while
// Temporal is down, and stops for good on some errors, so Run makes new ones.
func (s *Server) Run(ctx context.Context) {
	for reported := ""; ctx.Err() == nil; loop.Sleep(ctx, restartDelay) {
		if err := s.serve(ctx); err != nil && err.Error() != reported {
			reported = err.Error()
			s.Log.Warn("cannot serve the task queue; will keep trying", "queue", s.Queue, "error", err)
		}
	}
}

func (s *Server) serve(ctx context.Context) error {
	fatal := make(chan error, 1)
	options := s.Options
	options.OnFatalError = func(err error) { fatal <- err }
	w := worker.New(s.Client.Temporal(), s.Queue, options)
	s.Register(w)
	if err := w.Start(); err != nil {
		return fmt.Errorf("connect to Temporal at %s: %w", s.Client.conn.Address, err)
	}
	s.serving.Store(true)
	defer s.serving.Store(false)
	defer w.Stop()
	var refusal error
	for checks := time.Tick(pollCheckInterval); ; {
		select {
		case <-ctx.Done():
			return nil
		case err := <-fatal:
			return err
		case <-checks:
			refusal = s.logPolls(refusal)
		}
	}
}

// logPolls logs when Temporal begins to refuse the polls, and when it stops.
func (s *Server) logPolls(was error) error {
	refusal := s.Client.conn.CheckPolls()
	switch {
	case refusal != nil && was == nil:
		s.Log.Error("cannot poll the task queue", "queue", s.Queue, "error", refusal)
	case refusal == nil && was != nil:
		s.Log.Info("can poll the task queue again", "queue", s.Queue)
	}
	return refusal
}

// Check fails unless a worker is polling the queue, and Temporal takes its polls.
func (s *Server) Check() error {
	if !s.serving.Load() {
		return errors.New("not polling " + s.Queue + " at " + s.Client.conn.Address)
	}
	return s.Client.conn.CheckPolls()
}
