package simulation

import "context"

// ExitStatus says that the container ended by itself. A simulated YARN preempts only when it is told to.
func (NodeManager) ExitStatus(context.Context, string) (int, error) { return 0, nil }

// Preempted counts none.
func (ResourceManager) Preempted(context.Context, string) (int, error) { return 0, nil }
