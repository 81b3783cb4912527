package deploy

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/cobra"

	"github.com/headroom-scheduler/headroom/nodeagent"
	"github.com/headroom-scheduler/headroom/starter"
)

func TestAlertsAndRunbookEntriesMatch(t *testing.T) {
	sections := map[string]string{"page": "Pages", "ticket": "Tickets"}
	want := map[string]string{}
	for _, a := range alerts(t) {
		want[a.Alert] = sections[a.Labels["severity"]]
		if url := a.Annotations["runbook_url"]; !strings.HasSuffix(url, "/docs/how-to/runbook.md#"+strings.ToLower(a.Alert)) {
			t.Errorf("%s links to %q, which is not its entry", a.Alert, url)
		}
	}

	entries, section := map[string]string{}, ""
	for line := range strings.SplitSeq(read(t, runbookFile), "\n") {
		switch level, title, _ := strings.Cut(line, " "); level {
		case "##":
			section = title
		case "###":
			entries[title] = section
		}
	}
	if diff := cmp.Diff(want, entries); diff != "" {
		t.Errorf("the alerts (-) and the runbook (+) differ:\n%s", diff)
	}
}

func TestRunbookCommandsExist(t *testing.T) {
	commands := regexp.MustCompile("(?m)(?:^    |`)headroom ([^`\n]+)").FindAllStringSubmatch(read(t, runbookFile), -1)
	if len(commands) == 0 {
		t.Fatal("the runbook has no commands")
	}
	for _, c := range commands {
		if err := parseCommand(c[1]); err != nil {
			t.Errorf("headroom %s: %v", c[1], err)
		}
	}
	for _, wrong := range []string{"node reboot HOST", "fleet status --verbose", "node show"} {
		if parseCommand(wrong) == nil {
			t.Errorf("headroom %s passes for a command", wrong)
		}
	}
}

// parseCommand checks a command's name, flags and number of arguments, and does not run it.
func parseCommand(line string) error {
	root := &cobra.Command{Use: "headroom"}
	root.AddCommand(append(starter.Commands(), nodeagent.SnapshotCommand())...)
	cmd, args, err := root.Find(regexp.MustCompile(`"[^"]*"|\S+`).FindAllString(line, -1))
	if err != nil {
		return err
	}
	if cmd.HasSubCommands() {
		return fmt.Errorf("%s has no such command", cmd.Name())
	}
	if err := cmd.ParseFlags(args); err != nil {
		return err
	}
	return cmd.ValidateArgs(cmd.Flags().Args())
}
