package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/nodewire"
	"github.com/headroom-scheduler/headroom/tests/prereq"
	"github.com/headroom-scheduler/headroom/tests/stack"
)

// runDocumentedCommands runs the shell blocks of docs/how-to/use-temporal-cli.md, as they are written.
func runDocumentedCommands(t *testing.T, s fixture) {
	prereq.Programs(t, "temporal", "bash")
	page := stack.Must(os.ReadFile(filepath.Join(stack.Root(t), "docs", "how-to", "use-temporal-cli.md")))(t)
	var printed string
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(string(page), -1) {
		o := stack.Run(t, []string{"TEMPORAL_ADDRESS=" + s.TemporalAddress()}, "", "bash", "-e", "-c", block[1])
		if o.Status != 0 {
			t.Fatalf("%s\n%+v", block[1], o)
		}
		printed += o.Stdout
	}

	for _, want := range []string{`"intended":{"memory_mb"`, `"action":"resize"`, `"revision":1`, "node:default:dn-17"} {
		if !strings.Contains(printed, want) {
			t.Errorf("the commands did not print %s:\n%s", want, printed)
		}
	}
	if !s.happened(func(e eventwire.Event) bool {
		return e.Action == eventwire.ActionPause && e.Reason == "disk swap" && e.By == "ops"
	}) ||
		!s.happened(func(e eventwire.Event) bool {
			return e.Action == eventwire.ActionRestore && e.By == "" && e.To == s.baseline && e.TraceID != ""
		}) ||
		s.status().Pause != nil {
		t.Errorf("the node's history is:\n%s", s.Headroom("node", "history", host))
	}
	s.Eventually("the new node is paused", func() bool {
		started := stack.Decode[nodewire.NodeStatus](t, s.Headroom("node", "show", "dn-18", "--json"))
		return started.Pause != nil && started.Pause.Reason == "burn-in" && started.PolicyRevision == 1
	})
}
