package docs

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/headroom-scheduler/headroom/nodeagent"
	"github.com/headroom-scheduler/headroom/starter"
	"github.com/headroom-scheduler/headroom/workers"
)

const commandsIntro = "# Commands\n\n" +
	"`headroom COMMAND --help` says more, and `headroom completion SHELL` prints a script for tab completion.\n" +
	"The exit status is 0 when done, 1 when failed, and 2 for bad usage or input. In JSON, `_mb` means MiB.\n\n" +
	"Many commands share these flags:\n\n"

// sharedFrom is how many commands must have a flag for the page to list it once, at the top.
const sharedFrom = 4

func TestTheCommandsPageIsCurrent(t *testing.T) {
	headroom := &cobra.Command{Use: "headroom"}
	headroom.AddCommand(nodeagent.Command(), nodeagent.SnapshotCommand(), workers.Command())
	headroom.AddCommand(starter.Commands()...)

	shared := map[string]int{}
	for _, cmd := range tree(headroom) {
		for _, flag := range flagsOf(cmd) {
			shared[flag]++
		}
	}
	maps.DeleteFunc(shared, func(_ string, commands int) bool { return commands < sharedFrom })

	var page strings.Builder
	page.WriteString(commandsIntro)
	for _, flag := range slices.Sorted(maps.Keys(shared)) {
		fmt.Fprintf(&page, "- %s\n", flag)
	}
	for _, group := range headroom.Commands() {
		fmt.Fprintf(&page, "\n## %s\n\n", group.CommandPath())
		for _, cmd := range tree(group) {
			if !cmd.Runnable() {
				continue
			}
			usage := strings.NewReplacer("headroom ", "", " [flags]", "").Replace(cmd.UseLine())
			fmt.Fprintf(&page, "- **`%s`**: %s.\n", usage, cmd.Short)
			for _, flag := range flagsOf(cmd) {
				if shared[flag] == 0 {
					fmt.Fprintf(&page, "  - %s\n", flag)
				}
			}
		}
	}
	checkGenerated(t, "commands.md", page.String())
}

// tree returns a command and all commands beneath it.
func tree(cmd *cobra.Command) []*cobra.Command {
	all := []*cobra.Command{cmd}
	for _, child := range cmd.Commands() {
		all = append(all, tree(child)...)
	}
	return all
}

// flagsOf describes each flag that a command takes, the inherited ones too.
func flagsOf(cmd *cobra.Command) (flags []string) {
	describe := func(f *pflag.Flag) {
		_, usage := pflag.UnquoteUsage(f)
		if !slices.Contains([]string{"", "0", "0s", "false", "[]"}, f.DefValue) {
			usage += " (default " + f.DefValue + ")"
		}
		flags = append(flags, fmt.Sprintf("`--%s`: %s", f.Name, usage))
	}
	cmd.LocalFlags().VisitAll(describe)
	cmd.InheritedFlags().VisitAll(describe)
	return flags
}
