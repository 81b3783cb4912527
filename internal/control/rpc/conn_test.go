package rpc

import (
	"log/slog"
	"strings"
	"testing"

	sdklog "go.temporal.io/sdk/log"
)

func TestTheSDKsRoutineMessagesAreLoggedAtDebugLevel(t *testing.T) {
	var out strings.Builder
	log := slog.New(slog.NewTextHandler(&out, &slog.HandlerOptions{Level: slog.LevelDebug}))
	sdk := sdklog.With(sdklog.Skip(infoAsDebug{log}, 1), "queue", "q")
	sdk.Info("started")
	sdk.Warn("failed")
	for _, want := range []string{"level=DEBUG msg=started queue=q", "level=WARN msg=failed queue=q"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("the log lacks %q:\n%s", want, out.String())
		}
	}
}
