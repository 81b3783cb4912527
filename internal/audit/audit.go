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
	"sync"
	"time"

	"github.com/gofrs/flock"
	"github.com/prometheus/client_golang/prometheus"
	"go.opentelemetry.io/otel/trace"
	"gopkg.in/natefinch/lumberjack.v2"

	"github.com/headroom-scheduler/headroom/internal/config"
	"github.com/headroom-scheduler/headroom/internal/telemetry"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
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
	eventwire.Event
	// Explanation is there for every decision about a size.
	*capacitywire.Explanation
}

// Log is one actor's audit log. It is safe for concurrent use.
type Log struct {
	actor Actor
	file  *lumberjack.Logger
	lock  *flock.Flock
	log   *slog.Logger

	mu sync.Mutex
	// torn is true while the file ends in a record that a crash or a full disk has cut short.
	torn bool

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
		lock:  flock.New(lockPath(stateDir, actor)),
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
	var err error
	if l.torn, err = endsMidLine(path); err == nil {
		_, err = l.file.Write(nil) // opens it, and rotates one that is full
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("open the audit log: %w", err), l.lock.Close())
	}
	return l, nil
}

// endsMidLine writes nothing, since an agent must start on a full disk too.
func endsMidLine(path string) (bool, error) {
	f, err := os.OpenFile(path, os.O_RDONLY|os.O_CREATE, 0o640)
	if err != nil {
		return false, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil || info.Size() == 0 {
		return false, err
	}
	last := make([]byte, 1)
	_, err = f.ReadAt(last, info.Size()-1)
	return last[0] != '\n', err
}

// write keeps a record that was cut short from spoiling the next one.
func (l *Log) write(record []byte) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	var line []byte
	if l.torn {
		line = append(line, '\n')
	}
	line = append(append(line, record...), '\n')
	n, err := l.file.Write(line)
	if n > 0 {
		l.torn = line[n-1] != '\n'
	}
	return err
}

// Record writes a decision to the file, the diagnostic log and the context's span,
// and returns the event with its trace id. A record that the file does not take
// goes whole into the diagnostic log, since the action has happened either way.
func (l *Log) Record(ctx context.Context, node wire.Node, event eventwire.Event, why *capacitywire.Explanation) eventwire.Event {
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

	line, err := json.Marshal(Record{Version: Version, Actor: l.actor, Node: node, Event: event, Explanation: why})
	if err == nil {
		err = l.write(line)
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

// Metrics count the decisions, and the records that were lost.
func (l *Log) Metrics() []prometheus.Collector { return []prometheus.Collector{l.decisions, l.lost} }
