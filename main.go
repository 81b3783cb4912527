// Headroom overcommits stock YARN nodes as far as their real usage allows.
package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/headroom-scheduler/headroom/internal/cli"
	"github.com/headroom-scheduler/headroom/nodeagent"
	"github.com/headroom-scheduler/headroom/starter"
	"github.com/headroom-scheduler/headroom/workers"
)

func main() {
	root := &cobra.Command{Use: "headroom", Short: "Overcommit stock YARN nodes, and retry Spark tasks that run out of memory"}
	root.AddCommand(nodeagent.Command(), nodeagent.SnapshotCommand(), workers.Command())
	root.AddCommand(starter.Commands()...)
	root.SetArgs(starter.Arguments(os.Args))
	os.Exit(cli.Execute(root))
}
