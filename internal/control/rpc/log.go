package rpc

import (
	"log/slog"

	sdklog "go.temporal.io/sdk/log"
)

// infoAsDebug is the SDK's logger. It logs the SDK's routine messages at debug level.
type infoAsDebug struct{ *slog.Logger }

func (l infoAsDebug) Info(message string, keyvals ...any) { l.Debug(message, keyvals...) }

func (l infoAsDebug) With(keyvals ...any) sdklog.Logger {
	return infoAsDebug{l.Logger.With(keyvals...)}
}
