// Package plan names the faults, and draws a run's rounds from a seed.
package plan

// Action is what a fault does.
type Action string

// The actions.
const (
	Kill    Action = "kill"    // SIGKILL, and later a start
	Freeze  Action = "freeze"  // SIGSTOP, and later SIGCONT
	Restart Action = "restart" // SIGTERM, and a start once it has ended
	Drop    Action = "drop"    // connections are reset, or go silent and are then reset
	Slow    Action = "slow"
	Flush   Action = "flush"
	Fill    Action = "fill"
	Step    Action = "step"
	Twin    Action = "twin"     // a second agent, with the first one's state directory
	Rival   Action = "rival"    // a second agent, with one of its own
	Repeat  Action = "repeat"   // the last orders that were carried out come again
	Stale   Action = "send_old" // and so do earlier ones
)

// Target is what a fault is injected into. A target has one fault at a time.
type Target string

// The targets. A link is named after its two ends.
const (
	Agent           Target = "agent"
	Worker          Target = "worker"
	Temporal        Target = "temporal"
	Redis           Target = "redis"
	ResourceManager Target = "resourcemanager"
	NodeManager     Target = "nodemanager"

	AgentToTemporal         Target = "agent-temporal"
	AgentToRedis            Target = "agent-redis"
	AgentToResourceManager  Target = "agent-resourcemanager"
	AgentToNodeManager      Target = "agent-nodemanager"
	WorkerToTemporal        Target = "worker-temporal"
	WorkerToRedis           Target = "worker-redis"
	WorkerToResourceManager Target = "worker-resourcemanager"

	Disk   Target = "disk"  // the agent's state directory
	Clock  Target = "clock" // the agent's wall clock
	Orders Target = "orders"
)

// Kind is a kind of fault.
type Kind struct {
	Action Action
	Target Target
}

func (k Kind) String() string { return string(k.Action) + " " + string(k.Target) }

// Every returns each action on each target.
func Every(actions []Action, targets ...Target) (kinds []Kind) {
	for _, action := range actions {
		for _, target := range targets {
			kinds = append(kinds, Kind{action, target})
		}
	}
	return kinds
}

// Deck has every kind, and some more than once: most can go wrong around the agent.
func Deck() []Kind {
	deck := Every([]Action{Kill, Freeze}, Agent, Worker, Temporal, Redis, ResourceManager, NodeManager)
	deck = append(deck, Every([]Action{Drop, Slow},
		AgentToTemporal, AgentToRedis, AgentToResourceManager, AgentToNodeManager, WorkerToTemporal, WorkerToRedis, WorkerToResourceManager)...)
	deck = append(deck, Every([]Action{Kill, Kill, Kill, Freeze, Restart, Restart, Twin, Rival}, Agent)...)
	deck = append(deck, Every([]Action{Repeat, Repeat, Stale, Stale}, Orders)...)
	return append(deck, Kind{Flush, Redis}, Kind{Fill, Disk}, Kind{Fill, Disk}, Kind{Step, Clock}, Kind{Step, Clock})
}

// Outages has each way to lose a lease.
func Outages() []Kind {
	return []Kind{{Kill, Agent}, {Kill, Temporal}, {Freeze, Agent}, {Kill, Worker}, {Drop, AgentToTemporal}}
}
