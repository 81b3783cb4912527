package backtest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/headroom-scheduler/headroom/internal/backtest"
	"github.com/headroom-scheduler/headroom/internal/config"
	"github.com/headroom-scheduler/headroom/internal/policy"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/policywire"
)

const (
	defaultMemory = 256 * wire.GiB

	maxNodes  = 10_000
	maxVCores = 100_000
	maxHours  = 24 * 366
)

type options struct {
	flags            *pflag.FlagSet
	policies         []string
	memory, maxRatio string
	vcores, nodes    int
	hours            float64
	seed             uint64
}

func addOptions(flags *pflag.FlagSet) *options {
	o := &options{flags: flags}
	flags.StringSliceVar(&o.policies, "policy", nil, "run only these `names`: static, threshold, forecast, oracle")
	flags.StringVar(&o.memory, "node-memory", "", fmt.Sprintf("each node's physical `memory` (default: the config's node.physical, or %v)", defaultMemory))
	flags.IntVar(&o.vcores, "node-vcores", 0, "each node's cores; without this, CPU is no limit")
	flags.StringVar(&o.maxRatio, "max-ratio", "", "cap a node's memory at this `ratio` to the physical (default: the config's max_ratio)")
	flags.IntVar(&o.nodes, "nodes", 16, "how many nodes share the backlog")
	flags.Float64Var(&o.hours, "hours", 24, "how long the simulated nodes run")
	flags.Uint64Var(&o.seed, "seed", 1, "shuffles the backlog")
	return o
}

// resolve lets the flags override a config.
func (o *options) resolve(cfg config.Config) (s backtest.Setup, policies []backtest.Policy, err error) {
	s = backtest.Setup{
		Physical: wire.Size{Memory: cmp.Or(cfg.Node.Physical.Memory, defaultMemory), VCores: o.vcores},
		Baseline: cfg.Node.Baseline, Bounds: cfg.Bounds, Window: cfg.Agent.Window,
		Nodes: o.nodes, Duration: time.Duration(o.hours * float64(time.Hour)).Round(time.Second), Seed: o.seed,
	}
	switch {
	case o.nodes < 1 || o.nodes > maxNodes:
		return s, nil, fmt.Errorf("--nodes is %d; use 1 to %d", o.nodes, maxNodes)
	case o.flags.Changed("node-vcores") && (o.vcores < 1 || o.vcores > maxVCores):
		return s, nil, fmt.Errorf("--node-vcores is %d; use 1 to %d, or leave it out", o.vcores, maxVCores)
	case !(o.hours >= 0.01 && o.hours <= maxHours):
		return s, nil, fmt.Errorf("--hours is %v; use 0.01 to %d", o.hours, maxHours)
	}
	if o.flags.Changed("node-memory") {
		if s.Physical.Memory, err = config.ParseMemory(o.memory); err != nil {
			return s, nil, fmt.Errorf("--node-memory: %w", err)
		}
	}
	_, s.Rules = policy.Classify(cfg.Policy, policy.Machine{Host: cfg.Node.Name, Class: cfg.Node.Class, Physical: s.Physical.Or(cfg.Node.Physical)})
	if o.flags.Changed("max-ratio") {
		if s.Rules.Memory.MaxRatio, err = config.ParseRatio(o.maxRatio); err != nil {
			return s, nil, fmt.Errorf("--max-ratio: %w", err)
		}
		if bad := (policywire.Policy{Mode: policywire.Active, Rules: s.Rules}).Validate(); bad != nil {
			return s, nil, fmt.Errorf("--max-ratio: %s", bad.Remedy)
		}
	}
	policies, err = o.chosen()
	return s, policies, err
}

func (o *options) chosen() (chosen []backtest.Policy, err error) {
	all := backtest.Policies()
	if len(o.policies) == 0 {
		return all, nil
	}
	for _, name := range o.policies {
		named := func(p backtest.Policy) bool { return strings.EqualFold(p.Name, strings.TrimSpace(name)) }
		at := slices.IndexFunc(all, named)
		if at < 0 {
			return nil, fmt.Errorf("--policy %q is not known; use static, threshold, forecast or oracle", name)
		}
		if !slices.ContainsFunc(chosen, named) {
			chosen = append(chosen, all[at])
		}
	}
	return chosen, nil
}
