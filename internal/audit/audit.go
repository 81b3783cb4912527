// Package audit keeps the record of what was decided and why: one JSON line for
// each decision, in a rotated file of whoever acted.
package audit

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"github.com/prometheus/client_golang/prometheus"
	"go.opentelemetry.io/otel/trace"
	"gopkg.in/natefinch/lumberjack.v2"

	"github.com/headroom-scheduler/headroom/internal/config"
	"github.com/headroom-scheduler/headroom/internal/telemetry"
	"github.com/headroom-scheduler/headroom/internal/wire"
)

// Version is the format of a record.
const Version = 1

// Actor is who keeps a log.
type Actor string

// The actors.
const (
	Agent    Actor = "agent"
	Worker   Actor = "worker"
	Operator Actor = "operator"
)

// Path is where an actor's log is.
func Path(stateDir string, actor Actor) string {
	return filepath.Join(stateDir, "audit-"+string(actor)+".jsonl")
}

// Record is one line of a log.
type Record struct {
	Version int   `json:"version"`
	Actor   Actor `json:"actor"`
	wire.Node
	wire.Event
	// Rationale is there for every decision about a size.
	*wire.Rationale
}

// Log is one actor's audit log. It is safe for concurrent use, and is a Prometheus collector.
type Log struct {
	actor Actor
	file  *lumberjack.Logger
	lock  *flock.Flock
	log   *slog.Logger

	decisions *prometheus.CounterVec
	lost      prometheus.Counter
}

// Rotation is not safe between processes, so a log has one writer. lockWait is
// long enough for a command that is about to finish.
const lockWait = 2 * time.Second

// Open opens an actor's log, creating the state directory if need be.
func Open(ctx context.Context, stateDir string, actor Actor, keep config.Audit, log *slog.Logger) (*Log, error) {
	path := Path(stateDir, actor)
	l := &Log{
		actor: actor,
		file:  &lumberjack.Logger{Filename: path, MaxSize: int(keep.MaxSize), MaxBackups: keep.MaxFiles},
		lock:  flock.New(filepath.Join(stateDir, string(actor)+".lock")),
		log:   log,
		decisions: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "headroom_decisions_total", Help: "Decisions that this process recorded.",
		}, []string{"action", "result"}),
		lost: prometheus.NewCounter(prometheus.CounterOpts{
			Name: "headroom_audit_errors_total", Help: "Audit records that could not be written to the file.",
		}),
	}
	if err := os.MkdirAll(stateDir, 0o750); err != nil {
		return nil, fmt.Errorf("%w; set state_dir to a directory that this user may write", err)
	}
	ctx, cancel := context.WithTimeout(ctx, lockWait)
	defer cancel()
	if _, err := l.lock.TryLockContext(ctx, lockWait/20); errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("another %s is using %s; stop it, or set another state_dir", actor, stateDir)
	} else if err != nil {
		return nil, fmt.Errorf("%w; set state_dir to a directory that this user may write", err)
	}
	err := endLastLine(path)
	if err == nil {
		_, err = l.file.Write(nil) // opens it, and rotates one that is full
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("open the audit log: %w", err), l.lock.Close())
	}
	return l, nil
}

// endLastLine keeps a record that a crash cut short from spoiling the next one.
func endLastLine(path string) (err error) {
	f, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o640)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	info, err := f.Stat()
	if err != nil || info.Size() == 0 {
		return err
	}
	last := make([]byte, 1)
	if _, err := f.ReadAt(last, info.Size()-1); err != nil || last[0] == '\n' {
		return err
	}
	_, err = f.WriteString("\n")
	return err
}

// Record writes a decision to the file, the diagnostic log and the context's span,
// and returns the event with its trace id. A record that the file does not take
// goes whole into the diagnostic log, since the action has happened either way.
func (l *Log) Record(ctx context.Context, node wire.Node, event wire.Event, why *wire.Rationale) wire.Event {
	span := trace.SpanFromContext(ctx)
	if event.TraceID == "" {
		event.TraceID = TraceID(ctx)
	}
	event.Time = event.Time.UTC()
	telemetry.Describe(span, node, event, why)
	l.decisions.WithLabelValues(string(event.Action), string(event.Result)).Inc()

	level := slog.LevelInfo
	if event.Error != "" {
		level = slog.LevelWarn
	}
	l.log.Log(ctx, level, Sentence(event), "host", node.Host, "reason", event.Reason, "trace_id", event.TraceID)

	line, err := json.Marshal(Record{Version: Version, Actor: l.actor, Node: node, Event: event, Rationale: why})
	if err == nil {
		_, err = l.file.Write(append(line, '\n'))
	}
	if err != nil {
		l.lost.Inc()
		l.log.Error("cannot write the audit log", "error", err, "record", string(line))
	}
	return event
}

// TraceID returns the id of the context's trace, or "".
func TraceID(ctx context.Context) string {
	if span := trace.SpanContextFromContext(ctx); span.HasTraceID() {
		return span.TraceID().String()
	}
	return ""
}

// Close closes the file and lets the next writer in.
func (l *Log) Close() error { return errors.Join(l.file.Close(), l.lock.Close()) }

// Describe implements prometheus.Collector.
func (l *Log) Describe(ch chan<- *prometheus.Desc) {
	l.decisions.Describe(ch)
	l.lost.Describe(ch)
}

// Collect implements prometheus.Collector.
func (l *Log) Collect(ch chan<- prometheus.Metric) {
	l.decisions.Collect(ch)
	l.lost.Collect(ch)
}
