package rpc

import (
	"context"
	"log/slog"
)

// infoAsDebug logs the SDK's routine messages at debug level.
type infoAsDebug struct{ slog.Handler }

func demoted(level slog.Level) slog.Level {
	if level == slog.LevelInfo {
		return slog.LevelDebug
	}
	return level
}

func (h infoAsDebug) Enabled(ctx context.Context, level slog.Level) bool {
	return h.Handler.Enabled(ctx, demoted(level))
}

func (h infoAsDebug) Handle(ctx context.Context, record slog.Record) error {
	record.Level = demoted(record.Level)
	return h.Handler.Handle(ctx, record)
}

func (h infoAsDebug) WithAttrs(attrs []slog.Attr) slog.Handler {
	return infoAsDebug{h.Handler.WithAttrs(attrs)}
}
