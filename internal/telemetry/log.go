// Package telemetry sets up what a process tells the outside about itself: its log, its traces and its version.
package telemetry

import (
	"io"
	"log/slog"
	"runtime/debug"
)

// NewLogger returns a logger in text or JSON.
func NewLogger(w io.Writer, level slog.Leveler, json bool) *slog.Logger {
	options := &slog.HandlerOptions{Level: level}
	if json {
		return slog.New(slog.NewJSONHandler(w, options))
	}
	return slog.New(slog.NewTextHandler(w, options))
}

// version is set by the linker in a release build.
var version string

// Version is the version of this build.
func Version() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
