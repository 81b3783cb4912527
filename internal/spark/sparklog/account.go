package sparklog

import (
	"maps"
	"regexp"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"github.com/headroom-scheduler/headroom/internal/wire/sparkwire"
)

// Account is what a rollout needs of an application. Only an event log tells more than the climbs.
type Account struct {
	User string
	// Settings has the queue, and the stamps that Headroom gave the job.
	Settings           map[string]string
	StartedAt, EndedAt time.Time
	// Attempt is YARN's number for the last one, or 0 if the application can have no other.
	Attempt int
	Local   bool
	Retries sparkwire.Retries
}

// accounted are the only settings that are kept. Others may be secrets.
var accounted = []string{sparkwire.KeyQueue, sparkwire.KeyJob, sparkwire.KeyTier, sparkwire.KeyArm, sparkwire.KeyRun, sparkwire.KeyAssignedAt, sparkwire.KeyRerunnable}

func (s *story) keepSettings(properties gjson.Result) {
	s.settings = map[string]string{}
	for _, key := range accounted {
		s.settings[key] = excerpt(property(properties, key))
	}
}

var largerRung = regexp.MustCompile(`^\dx$`)

// climb notes a step of the plugin's.
func (s *story) climb(step step) {
	signature := Signature(excerpt(step.signature))
	if len(s.retries.Climbs) < sparkwire.MaxClimbs && slices.Contains(rungs, step.rung) {
		c := sparkwire.Climb{Stage: step.task.stage, Partition: step.task.index, Rung: excerpt(step.rung), Stuck: !step.climbs}
		if signature.known() {
			c.Signature = string(signature)
		}
		s.retries.Climbs = append(s.retries.Climbs, c)
	}
	if step.climbs && signature.IsMemory() && !s.retries.OutOfMemory {
		s.retries.OutOfMemory, s.staking = true, true
	}
	if step.climbs && largerRung.MatchString(step.rung) && step.profile > 0 && len(s.larger) < maxTracked {
		s.larger[step.profile] = true
	}
}

// stake prices the work so far, at the end of the task that first climbed. The plugin's event comes before that, and has no time.
func (s *story) stake() {
	if s.staking {
		s.retries.CostBeforeClimb, s.staking = s.usage.executors(anyProfile).Plus(s.usage.ofDriver()), false
	}
}

func account(stories []*story, all story) Account {
	a := Account{User: all.user, Settings: maps.Clone(all.settings), Attempt: all.attempt, Local: all.local, Retries: all.retries}
	for i, s := range attempts(stories) {
		if a.EndedAt = time.UnixMilli(s.usage.now).UTC(); i == 0 && s.usage.start > 0 {
			a.StartedAt = time.UnixMilli(s.usage.start).UTC()
		}
		a.Retries.Larger = a.Retries.Larger.Plus(s.usage.executors(func(profile int64) bool { return s.larger[profile] }))
	}
	return a
}
