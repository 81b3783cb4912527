package yarn

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/sparkwire"
)

// Fate is what has become of an application so far.
type Fate struct {
	ID string
	// Outcome is unknown until it has ended. The master reports it, and in
	// Spark's client mode the master knows nothing of how the driver fared.
	Outcome     sparkwire.Outcome
	Ended       bool
	MBSeconds   float64
	Diagnostics string
	// MasterLogs is the URL of the page of its last master's logs, if it had a master.
	MasterLogs string
}

type fateReply struct {
	ID, State, FinalStatus, Diagnostics, AMContainerLogs string

	Tags          string `json:"applicationTags"`
	MemorySeconds number
	StartedTime   number
}

func (r fateReply) fate() (Fate, error) {
	if _, ok := wire.ApplicationOf(r.ID); !ok || r.State == "" {
		return Fate{}, errors.New("the reply lacks the application's id or state")
	}
	fate := Fate{ID: r.ID, Outcome: sparkwire.AppUnknown, Ended: isFinal(r.State), MBSeconds: float64(r.MemorySeconds.value), Diagnostics: r.Diagnostics}
	fate.MasterLogs = r.AMContainerLogs
	switch {
	case !fate.Ended:
	case r.State == "KILLED", r.FinalStatus == "KILLED":
		fate.Outcome = sparkwire.AppKilled
	case r.State == "FAILED", r.FinalStatus == "FAILED":
		fate.Outcome = sparkwire.AppFailed
	case r.FinalStatus == "SUCCEEDED":
		fate.Outcome = sparkwire.AppSucceeded
	}
	return fate, nil
}

// Fate reads an application. One that the ResourceManager does not know is an error,
// and not an ended one: it may run on another cluster.
func (rm *ResourceManager) Fate(ctx context.Context, id string) (fate Fate, err error) {
	var reply fateReply
	body, err := rm.do(ctx, appRequest(id))
	if err == nil {
		reply, err = decode[fateReply](body, "app")
	}
	if err == nil {
		fate, err = reply.fate()
	}
	if err != nil {
		return Fate{}, fmt.Errorf("read application %s: %w", id, err)
	}
	return fate, nil
}

// Tagged reads the applications that have a tag in lower case, oldest first.
func (rm *ResourceManager) Tagged(ctx context.Context, tag string) ([]Fate, error) {
	fates, err := rm.tagged(ctx, tag)
	if err != nil {
		return nil, fmt.Errorf("list the applications tagged %s: %w", tag, err)
	}
	return fates, nil
}

func (rm *ResourceManager) tagged(ctx context.Context, tag string) (fates []Fate, err error) {
	body, err := rm.do(ctx, appsRequest(url.Values{"applicationTags": {tag}}))
	if err != nil {
		return nil, err
	}
	reply, err := decode[struct{ App list[fateReply] }](body, "apps")
	if err != nil {
		return nil, err
	}
	slices.SortFunc(reply.App, func(a, b fateReply) int { return int(a.StartedTime.value - b.StartedTime.value) })
	for _, app := range reply.App {
		if !slices.Contains(strings.Split(app.Tags, ","), tag) {
			continue // a proxy has dropped the filter
		}
		fate, err := app.fate()
		if err != nil {
			return nil, err
		}
		fates = append(fates, fate)
	}
	return fates, nil
}
