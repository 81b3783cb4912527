// Package starter holds the operators' commands. They start, query and steer
// workflows, or work offline.
package starter

import (
	"fmt"
	"io"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/headroom-scheduler/headroom/internal/cli"
	"github.com/headroom-scheduler/headroom/internal/telemetry"
	"github.com/headroom-scheduler/headroom/starter/internal/backtest"
	"github.com/headroom-scheduler/headroom/starter/internal/configcmd"
	"github.com/headroom-scheduler/headroom/starter/internal/doctor"
	"github.com/headroom-scheduler/headroom/starter/internal/explain"
	"github.com/headroom-scheduler/headroom/starter/internal/fleet"
	"github.com/headroom-scheduler/headroom/starter/internal/node"
	"github.com/headroom-scheduler/headroom/starter/internal/rollout"
	"github.com/headroom-scheduler/headroom/starter/internal/setup"
	"github.com/headroom-scheduler/headroom/starter/internal/spark"
)

// Commands returns the operators' commands.
func Commands() []*cobra.Command {
	return []*cobra.Command{
		backtest.Command(), backtest.TraceCommand(), configcmd.Command(), doctor.Command(), explain.Command(), fleet.Command(),
		node.Command(), rollout.Command(), setup.Command(), setup.TeardownCommand(), spark.Command(), versionCommand(),
	}
}

// Arguments returns a process's arguments for the `headroom` command, which may be installed as spark-submit.
func Arguments(argv []string) []string { return spark.Arguments(argv) }

func versionCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "version", Short: "Print the version", Args: cobra.NoArgs}
	asJSON := cli.JSONFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		build := struct {
			Version  string `json:"version"`
			Go       string `json:"go"`
			Platform string `json:"platform"`
		}{telemetry.Version(), runtime.Version(), runtime.GOOS + "/" + runtime.GOARCH}
		return cli.Report(cmd, *asJSON, build, func(w io.Writer) {
			fmt.Fprintf(w, "headroom %s (%s, %s)\n", build.Version, build.Go, build.Platform)
		})
	}
	return cmd
}
