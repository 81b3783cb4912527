package sparklog

import (
	"maps"
	"regexp"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"github.com/headroom-scheduler/headroom/internal/wire/sparkwire"
)

// Facts are what a rollout needs to know of an application. Output gives only the climbs; the rest takes an event log.
type Facts struct {
	User string
	// Settings has the queue, and the settings that Headroom gave the job.
	Settings           map[string]string
	StartedAt, EndedAt time.Time
	// Attempt is YARN's number for the last attempt, or 0 if the application can have no other.
	Attempt int
	Local   bool
	Retries sparkwire.Retries
}

// keptSettings are the only settings that are kept. Others may be secrets.
var keptSettings = []string{sparkwire.KeyQueue, sparkwire.KeyJob, sparkwire.KeyTier, sparkwire.KeyArm, sparkwire.KeyRun, sparkwire.KeyAssignedAt, sparkwire.KeyRerunnable}

func (s *summary) keepSettings(properties gjson.Result) {
	s.settings = map[string]string{}
	for _, key := range keptSettings {
		s.settings[key] = excerpt(property(properties, key))
	}
}

var largerRung = regexp.MustCompile(`^\dx$`)

// climb notes a step of the plugin's.
func (s *summary) climb(step step) {
	signature := Signature(excerpt(step.signature))
	if len(s.retries.Climbs) < sparkwire.MaxClimbs && slices.Contains(rungs, step.rung) {
		c := sparkwire.Climb{Stage: step.task.stage, Partition: step.task.index, Rung: excerpt(step.rung), Stuck: !step.climbs}
		if signature.known() {
			c.Signature = string(signature)
		}
		s.retries.Climbs = append(s.retries.Climbs, c)
	}
	if step.climbs && signature.IsMemory() && !s.retries.OutOfMemory {
		s.retries.OutOfMemory, s.pricePending = true, true
	}
	if step.climbs && largerRung.MatchString(step.rung) && step.profile > 0 && len(s.larger) < maxTracked {
		s.larger[step.profile] = true
	}
}

// priceWorkBeforeClimb notes what the application had cost when its first task climbed. It runs at the end
// of that task, because the plugin's event, which comes just before, has no time.
func (s *summary) priceWorkBeforeClimb() {
	if s.pricePending {
		s.retries.CostBeforeClimb, s.pricePending = s.usage.executors(anyProfile).Plus(s.usage.ofDriver()), false
	}
}

func factsOf(summaries []*summary, all summary) Facts {
	a := Facts{User: all.user, Settings: maps.Clone(all.settings), Attempt: all.attempt, Local: all.local, Retries: all.retries}
	for i, s := range attempts(summaries) {
		if a.EndedAt = time.UnixMilli(s.usage.now).UTC(); i == 0 && s.usage.start > 0 {
			a.StartedAt = time.UnixMilli(s.usage.start).UTC()
		}
		a.Retries.Larger = a.Retries.Larger.Plus(s.usage.executors(func(profile int64) bool { return s.larger[profile] }))
	}
	return a
}
