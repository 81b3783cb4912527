package agent

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"
)

// Health fails only for what a restart would mend.
func (a *Agent) Health(context.Context) map[string]error {
	a.mu.Lock()
	defer a.mu.Unlock()
	return map[string]error{"loop": a.stuck()}
}

// stuck fails if the reconcile loop no longer comes round. The caller holds a.mu.
func (a *Agent) stuck() error {
	if idle := a.Now().Sub(a.loopAt); idle > stuckAfter {
		return fmt.Errorf("the agent's loop has been stuck for %v", idle.Round(time.Second))
	}
	return nil
}

// Readiness fails for whatever keeps the agent from growing its node. Redis is not among them.
func (a *Agent) Readiness(context.Context) map[string]error {
	view := a.Observer.View()
	return map[string]error{
		"host":            view.HostErr,
		"nodemanager":     view.NodeManagerErr,
		"guard":           a.Guard.Check(),
		"containers":      view.ContainersErr,
		"resourcemanager": view.ResourceManagerErr,
		"lease":           cmp.Or(a.troubles.current("renew the lease"), a.lapsed()),
		"checkpoint":      a.troubles.current("save the checkpoint"),
	}
}

// troubles logs a failure when it begins and when it ends, and not once a second in between.
type troubles struct {
	log     *slog.Logger
	mu      sync.Mutex
	ongoing map[string]error
}

func (t *troubles) note(doing string, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch was := t.ongoing[doing]; {
	case err == nil && was == nil:
		return
	case err != nil && was == nil:
		t.log.Warn("cannot "+doing, "error", err)
	case err == nil && was != nil:
		t.log.Info("can " + doing + " again")
		delete(t.ongoing, doing)
		return
	}
	t.ongoing[doing] = err
}

func (t *troubles) current(doing string) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.ongoing[doing]
}
