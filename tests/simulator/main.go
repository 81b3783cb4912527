// Simulator runs simulated nodes' agents in a process of their own, where a benchmark can tell their cost from the rest.
package main

import (
	"os"

	"github.com/headroom-scheduler/headroom/internal/cli"
	"github.com/headroom-scheduler/headroom/temporal-dev/simulation/agents"
)

func main() { os.Exit(cli.Execute(agents.Command())) }
